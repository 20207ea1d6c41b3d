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
} IniReader;

// A no-break space looks like a space, and comes with text that is copied from a web page.
#define NO_BREAK_SPACE "\xC2\xA0"

static bool is_tune_section(const char *section) {
    return strncasecmp(section, "tune", 4) == 0 && !section[4 + strspn(section + 4, " \t")];
}

static bool take_entry(Settings *settings, const char *section, const char *key, const char *value,
                       Error *error) {
    if (strstr(key, NO_BREAK_SPACE) || text_starts(value, NO_BREAK_SPACE) ||
        text_ends(value, NO_BREAK_SPACE))
        return error_set(error, ERROR_USAGE, "it has a no-break space; retype its spaces");
    section += strspn(section, " \t");
    if (is_tune_section(section))
        return settings_take_key(settings, key, value, error);
    if (*section)
        error_set(error, ERROR_USAGE, "%.100s stands under [%.50s]", key, section);
    else
        error_set(error, ERROR_USAGE, "%.100s stands before any section", key);
    return error_note(error, "Put it under a line that says [tune].");
}

static int on_entry(void *context, const char *section, const char *key, const char *value) {
    IniReader *reader = context;
    reader->refused = !take_entry(reader->settings, section, key, value, reader->error);
    return !reader->refused;
}

static bool check_line_lengths(const Buffer *text, Error *error) {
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
    if (!check_line_lengths(text, error))
        return error_context(error, "%s", path);
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == '\r' && text->data[i + 1] != '\n')
            text->data[i] = '\n';
    // Commands hold semicolons and may be long, and an indented key is still a key.
    ini_allow_inline_comments = false;
    ini_allow_multiline = false;
    ini_use_stack = false;
    ini_stop_on_first_error = true;
    ini_initial_alloc = LINE_LIMIT + 8;
    ini_max_line = LINE_LIMIT + 8;
    IniReader reader = {.settings = settings, .error = error};
    int bad_line = ini_parse_string(buffer_text(text), on_entry, &reader);
    if (!bad_line)
        return true;
    if (!reader.refused) {
        error_set(error, ERROR_USAGE, "this is neither `key = value` nor `[tune]`");
        error_note(error, "A value stays on one line, and a comment starts with # or ;.");
    }
    return error_context(error, "%s, line %d", path, bad_line);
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
    bool read = file_read_text(path, FILE_LIMIT, &text, error);
    if (read)
        read = parse(path, &text, &written, error);
    if (read)
        settings_merge_defaults(settings, &written);
    else
        error->kind = ERROR_USAGE;
    settings_release(&written);
    buffer_release(&text);
    free(path);
    return read;
}
