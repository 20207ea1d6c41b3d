#include "launcher/status.h"

#include "launcher/variables.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>

enum { FIELD_RECIPE, FIELD_BUILT_AS, FIELD_CHANGES, FIELD_MISS, FIELD_COUNT };
enum { ENTRY_LIMIT = 1 << 20 };

char *status_folder(const char *recipe_folder) {
    const char *named = getenv(STATUS_VARIABLE);
    if (named)
        return text_copy(named);
    char *real = realpath(recipe_folder, NULL);
    char *name = text_format("builds/" HASH_FORMAT, hash_text(0, real));
    char *folder = path_of_cache(name);
    free(name);
    free(real);
    return folder;
}

static char *entry_path(const char *folder, const char *name, bool is_link) {
    return text_format("%s/" HASH_FORMAT, folder, hash_text(is_link, name));
}

void status_write(const char *folder, const StatusEntry *entry) {
    Error ignored;
    if (!folder || !folder_make(folder, &ignored))
        return;
    Strings fields = {0};
    Buffer packed = {0};
    strings_adopt(&fields, text_format(HASH_FORMAT, entry->recipe));
    strings_add_each(&fields, entry->built_as, entry->changes, entry->miss, NULL);
    strings_pack(&fields, &packed);
    char *path = entry_path(folder, entry->name, entry->is_link);
    file_write(path, packed.data, packed.size, &ignored);
    free(path);
    buffer_release(&packed);
    strings_release(&fields);
}

bool status_read(const char *folder, const char *name, bool is_link, StatusEntry *entry) {
    if (!folder)
        return false;
    char *path = entry_path(folder, name, is_link);
    Buffer packed = {0};
    Strings fields = {0};
    if (file_read(path, ENTRY_LIMIT, &packed, &(Error){0}))
        strings_unpack(&fields, buffer_text(&packed), packed.size);
    bool found = fields.count == FIELD_COUNT;
    if (found) {
        *entry = (StatusEntry){.name = text_copy(name),
                               .is_link = is_link,
                               .built_as = text_copy(fields.items[FIELD_BUILT_AS]),
                               .changes = text_copy(fields.items[FIELD_CHANGES]),
                               .miss = text_copy(fields.items[FIELD_MISS]),
                               .time = file_changed_at(path)};
        hash_parse(fields.items[FIELD_RECIPE], &entry->recipe);
    }
    strings_release(&fields);
    buffer_release(&packed);
    free(path);
    return found;
}

void status_entry_release(StatusEntry *entry) {
    free(entry->name);
    free(entry->built_as);
    free(entry->changes);
    free(entry->miss);
}
