#include "cli/ini.h"

#include "util/file.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT = 1 << 20, LINE_LIMIT = 64 << 10 };

typedef struct {
    Settings *settings;
    Error *error;
    bool refused;
} Reading;

// It looks like a space, and comes with text that is copied from a web page.
#define NO_BREAK_SPACE "\xC2\xA0"

static int take_entry(void *context, const char *section, const char *key, const char *value) {
    Reading *reading = context;
    section += strspn(section, " \t");
    if (strstr(key, NO_BREAK_SPACE) || text_starts(value, NO_BREAK_SPACE) ||
        text_ends(value, NO_BREAK_SPACE)) {
        reading->refused = true;
        error_set(reading->error, ERROR_USAGE, "it has a no-break space; type its spaces anew");
    } else if (strncasecmp(section, "tune", 4) == 0 && !section[4 + strspn(section + 4, " \t")]) {
        reading->refused = !settings_take_key(reading->settings, key, value, reading->error);
    } else {
        reading->refused = true;
        error_set(reading->error, ERROR_USAGE, "%.100s stands %s%.50s%s", key,
                  *section ? "under [" : "before any section", section, *section ? "]" : "");
        error_note(reading->error, "Put it under a line that says [tune].");
    }
    return !reading->refused;
}

static bool check_text(const Buffer *text, Error *error) {
    if (strlen(buffer_text(text)) != text->size) {
        error_set(error, ERROR_USAGE, "it is not plain text, perhaps UTF-16");
        return error_note(error, "Save it as UTF-8.");
    }
    for (const char *line = buffer_text(text); *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        if (length > LINE_LIMIT)
            return error_set(
                error, ERROR_USAGE,
                "a line is longer than the limit of 64 KiB; move such a command to a script");
        line += length;
    }
    return true;
}

static bool parse(const char *path, Buffer *text, Settings *settings, Error *error) {
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == '\r' && text->data[i + 1] != '\n')
            text->data[i] = '\n';
    // Commands hold semicolons and may be long, and an indented key is still a key.
    ini_allow_inline_comments = ini_allow_multiline = ini_use_stack = false;
    ini_stop_on_first_error = true;
    ini_max_line = ini_initial_alloc = LINE_LIMIT + 8;
    Reading reading = {settings, error, false};
    int line = ini_parse_string(buffer_text(text), take_entry, &reading);
    if (line && !reading.refused) {
        error_set(error, ERROR_USAGE, "this is neither `key = value` nor `[tune]`");
        error_note(error, "A value stays on one line, and a comment starts with # or ;.");
    }
    return !line || error_context(error, "%s, line %d", path, line);
}

// Where the folder has no honecc.ini, Honecc.INI will do.
static char *find_file(void) {
    Strings names = {0};
    folder_list(".", &names);
    char *found = NULL;
    for (int i = names.count - 1; !found && i >= 0; i--)
        if (strcasecmp(names.items[i], INI_FILE) == 0)
            found = text_copy(names.items[i]);
    strings_release(&names);
    return found;
}

bool ini_merge_defaults(Settings *settings, Error *error) {
    char *path = find_file();
    if (!path)
        return true;
    Buffer text = {0};
    Settings written = {0};
    bool read = file_read(path, FILE_LIMIT, &text, error) &&
                (check_text(&text, error) || error_context(error, "%s", path)) &&
                parse(path, &text, &written, error);
    if (read)
        settings_merge_defaults(settings, &written);
    else
        error->kind = ERROR_USAGE;
    settings_release(&written);
    buffer_release(&text);
    free(path);
    return read;
}
