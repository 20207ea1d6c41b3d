#include "elf/archive.h"

#include "util/memory.h"
#include "util/path.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"

static bool starts(Mapping file, const char *magic) {
    return file.size >= SARMAG && memcmp(file.data, magic, SARMAG) == 0;
}

// A short name ends in a slash. "/N" stands for the line at offset N of the table of long names.
static char *name_of(const char *field, Mapping long_names) {
    if (*field != '/')
        return text_slice(field, strcspn(field, "/"));
    size_t at = strtoul(field + 1, NULL, 10);
    if (at >= long_names.size)
        return text_copy("");
    const char *name = long_names.data + at;
    const char *end = memmem(name, long_names.size - at, "/\n", 2);
    return end ? text_slice(name, (size_t)(end - name)) : text_copy("");
}

static void add_member(Archive *archive, char *name, Mapping content, const char *thin_folder) {
    *APPEND(archive->members, archive->count) =
        (ArchiveMember){.name = name,
                        .path = thin_folder ? path_join(thin_folder, name) : NULL,
                        .content = content};
}

static void read_members(Archive *archive, const char *thin_folder) {
    const Mapping *file = &archive->file;
    Mapping long_names = {.data = ""};
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= file->size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)(file->data + at);
        char *field = text_slice(header->ar_name, sizeof header->ar_name);
        char *digits = text_slice(header->ar_size, sizeof header->ar_size);
        bool is_table = *field == '/' && !strspn(field + 1, "0123456789");
        size_t size = is_table || !thin_folder ? strtoul(digits, NULL, 10) : 0;
        at += sizeof *header;
        if (size > file->size - at)
            size = file->size - at;
        Mapping content = {.data = file->data + at, .size = size};
        if (text_starts(field, "// "))
            long_names = content;
        if (!is_table)
            add_member(archive, name_of(field, long_names), content, thin_folder);
        at += content.size + content.size % 2;
        free(digits);
        free(field);
    }
}

bool archive_open(const char *path, Archive *archive) {
    *archive = (Archive){0};
    Error ignored;
    if (!file_map(path, &archive->file, &ignored))
        return false;
    bool thin = starts(archive->file, THIN_MAGIC);
    if (!thin && !starts(archive->file, ARMAG))
        return false;
    char *thin_folder = thin ? path_parent(path) : NULL;
    read_members(archive, thin_folder);
    free(thin_folder);
    return true;
}

void archive_release(Archive *archive) {
    for (int i = 0; i < archive->count; i++) {
        free(archive->members[i].name);
        free(archive->members[i].path);
    }
    free(archive->members);
    mapping_release(&archive->file);
    *archive = (Archive){0};
}

static void add_entry(Buffer *bytes, const char *field, Mapping content) {
    buffer_format(bytes, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, field, 0, 0, 0, 644, content.size);
    buffer_append(bytes, content.data, content.size);
    if (content.size % 2)
        buffer_add(bytes, "\n");
}

bool archive_write(const char *path, const ArchiveMember *members, int count, Error *error) {
    Buffer bytes = {0}, names = {0};
    Strings fields = {0};
    for (int i = 0; i < count; i++) {
        strings_adopt(&fields, text_format("/%zu", names.size));
        buffer_format(&names, "%s/\n", path_base(members[i].name));
    }
    buffer_add(&bytes, ARMAG);
    add_entry(&bytes, "//", (Mapping){.data = buffer_text(&names), .size = names.size});
    for (int i = 0; i < count; i++)
        add_entry(&bytes, fields.items[i], members[i].content);
    bool written = file_write(path, bytes.data, bytes.size, error);
    strings_release(&fields);
    buffer_release(&names);
    buffer_release(&bytes);
    return written;
}
