#include "launcher/cmake.h"

#include "util/file.h"

#include <stdlib.h>
#include <string.h>

#define FILES_FOLDER "CMakeFiles/"
#define TARGET_ENDING ".dir/"

enum { FILE_LIMIT = 256 << 20 };

// An archive's command has no -o.
static bool lacks_launcher(const char *command, size_t length) {
    return memmem(command, length, " -o ", strlen(" -o ")) &&
           !memmem(command, length, "honecc", strlen("honecc"));
}

// Ninja's rule is named like C_EXECUTABLE_LINKER__TARGET_Release.
static bool rule_lacks_launcher(const char *rules, const char *target, size_t length) {
    char *name = text_format("_LINKER__%.*s_", (int)length, target);
    const char *rule = strstr(rules, name);
    const char *command = rule ? strstr(rule, "command = ") : NULL;
    free(name);
    return command && lacks_launcher(command, strcspn(command, "\n"));
}

// An object's path is …CMakeFiles/TARGET.dir/…, from the folder where the compile runs.
bool cmake_links_without_launcher(const char *object) {
    const char *folder = strstr(object, FILES_FOLDER);
    const char *end = folder ? strstr(folder, TARGET_ENDING) : NULL;
    if (!end)
        return false;
    const char *target = folder + strlen(FILES_FOLDER);
    char *script = text_format("%.*s" TARGET_ENDING "link.txt", (int)(end - object), object);
    Buffer text = {0};
    Error ignored;
    bool lacks = false;
    if (file_read(script, FILE_LIMIT, &text, &ignored))
        lacks = lacks_launcher(buffer_text(&text), text.size);
    else if (file_read(FILES_FOLDER "rules.ninja", FILE_LIMIT, &text, &ignored))
        lacks = rule_lacks_launcher(buffer_text(&text), target, (size_t)(end - target));
    buffer_release(&text);
    free(script);
    return lacks;
}
