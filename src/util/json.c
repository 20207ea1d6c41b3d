#include "util/json.h"

#include "util/file.h"

json_t *json_parse_text(const Buffer *text, size_t flags, Error *error) {
    size_t mark = text_bom_size(buffer_text(text));
    json_error_t problem;
    json_t *root = json_loadb(buffer_text(text) + mark, text->size - mark, flags, &problem);
    if (!root)
        error_set(error, ERROR_USAGE, "line %d: %s", problem.line, problem.text);
    return root;
}

json_t *json_read_file(const char *path, size_t limit, size_t flags, Error *error) {
    Buffer text = {0};
    json_t *root = NULL;
    if (file_read_text(path, limit, &text, error)) {
        root = json_parse_text(&text, flags, error);
        if (!root)
            error_context(error, "%s", path);
    }
    buffer_release(&text);
    return root;
}
