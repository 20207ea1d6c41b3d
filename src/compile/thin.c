#include "compile/thin.h"

#include "base/file.h"
#include "base/path.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"

// The member "//", which has a line "PATH/" for each other. Only the index can come before it.
static char *table_of_names(const Mapping *archive) {
    size_t at = SARMAG;
    for (int i = 0; i < 2 && at + sizeof(struct ar_hdr) <= archive->size; i++) {
        const struct ar_hdr *header = (const struct ar_hdr *)(archive->data + at);
        char *digits = text_slice(header->ar_size, sizeof header->ar_size);
        size_t size = strtoul(digits, NULL, 10);
        free(digits);
        at += sizeof *header;
        if (size > archive->size - at)
            break;
        if (memcmp(header->ar_name, "// ", 3) == 0)
            return text_slice(archive->data + at, size);
        at += size + size % 2;
    }
    return text_copy("");
}

static void list_members(const char *path, const Mapping *archive, Strings *files) {
    char *table = table_of_names(archive), *folder = path_parent(path);
    Strings names = {0};
    strings_split(&names, table, "\n");
    for (int i = 0; i < names.count; i++) {
        names.items[i][strlen(names.items[i]) - 1] = '\0';
        strings_adopt(files, path_join(folder, names.items[i]));
    }
    strings_release(&names);
    free(folder);
    free(table);
}

static void list_files(const char *path, Strings *files) {
    Mapping content;
    Error ignored;
    bool mapped = file_map(path, &content, &ignored);
    if (mapped && content.size >= SARMAG && memcmp(content.data, THIN_MAGIC, SARMAG) == 0)
        list_members(path, &content, files);
    else
        strings_add(files, path);
    if (mapped)
        mapping_release(&content);
}

void thin_list_linked(const Call *call, const char *folder, Strings *files) {
    for (int i = 1; i < call->arguments.count; i++) {
        char *path = call_linked_file(call, i, folder);
        if (path)
            list_files(path, files);
        free(path);
    }
}
