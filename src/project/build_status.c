#include "project/build_status.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

static TunedState state_of(const StatusEntry *entry, const Recipes *all) {
    if (!recipes_have_hash(all, entry->recipe))
        return FILE_OUTDATED;
    return *entry->miss ? FILE_MISSED : FILE_APPLIED;
}

static void add_files(BuildStatus *status, const char *folder, const RecipeFile *files, int count,
                      bool is_link, const Recipes *all) {
    Index seen = {0};
    for (int i = 0; i < status->count; i++)
        index_put(&seen, hash_text(status->items[i].is_link, status->items[i].file->name), i);
    for (const RecipeFile *file = files; file < files + count; file++) {
        if (index_get(&seen, hash_text(is_link, file->name)) >= 0)
            continue;
        index_put(&seen, hash_text(is_link, file->name), 0);
        FileStatus *added = APPEND(status->items, status->count);
        *added = (FileStatus){.file = file, .is_link = is_link, .state = FILE_UNBUILT};
        if (status_read(folder, file->name, is_link, &added->entry))
            added->state = state_of(&added->entry, all);
    }
    index_release(&seen);
}

void build_status_add(BuildStatus *status, const char *folder, const Recipe *recipe,
                      const Recipes *all) {
    add_files(status, folder, recipe->sources, recipe->source_count, false, all);
    add_files(status, folder, recipe->links, recipe->link_count, true, all);
}

void build_status_release(BuildStatus *status) {
    for (int i = 0; i < status->count; i++)
        status_entry_release(&status->items[i].entry);
    free(status->items);
    *status = (BuildStatus){0};
}

char *file_status_describe(const FileStatus *file) {
    const StatusEntry *entry = &file->entry;
    if (file->state == FILE_UNBUILT)
        return text_copy(file->is_link ? "it has not been linked from tuned objects through honecc"
                                       : "no optimised build has compiled it through honecc");
    if (file->state == FILE_OUTDATED)
        return text_copy("it was last built under another recipe");
    Strings facts = {0};
    if (!text_equal(entry->built_as, file->file->name))
        strings_adopt(&facts, text_format("it is now %s", entry->built_as));
    char *cause = text_slice(entry->miss, strcspn(entry->miss, "\n"));
    if (*entry->changes && !strstr(cause, entry->changes))
        strings_add(&facts, entry->changes);
    if (*cause)
        strings_add(&facts, cause);
    char *text = facts.count ? strings_join(&facts, "; ") : NULL;
    free(cause);
    strings_release(&facts);
    return text;
}
