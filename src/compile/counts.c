#include "compile/counts.h"

#include "base/file.h"
#include "base/path.h"
#include "compile/gcov.h"

#include <stdlib.h>
#include <string.h>

enum { DIGITS = 16, LINE = 2 * DIGITS + 2, MEMBER_LIMIT = 1 << 30 };

Hash counts_key(const char *name, Hash flags) {
    return hash_text(flags, name);
}

static Hash number_at(const char *digits) {
    char text[DIGITS + 1] = "";
    memcpy(text, digits, DIGITS);
    Hash number = 0;
    hash_parse(text, &number);
    return number;
}

bool counts_pack(const char *folder, Buffer *packed, Error *error) {
    Strings names = {0};
    folder_list(folder, &names);
    bool read = true;
    for (int i = 0; read && i < names.count; i++) {
        if (strlen(names.items[i]) != DIGITS + strlen(".gcda") ||
            !text_ends(names.items[i], ".gcda"))
            continue;
        char *path = path_join(folder, names.items[i]);
        Buffer member = {0};
        read = file_read(path, MEMBER_LIMIT, &member, error);
        buffer_format(packed, HASH_FORMAT " " HASH_FORMAT "\n", number_at(names.items[i]),
                      (Hash)member.size);
        buffer_append(packed, buffer_text(&member), member.size);
        buffer_release(&member);
        free(path);
    }
    strings_release(&names);
    return read;
}

static Mapping member_of(const Mapping *packed, Hash key) {
    for (size_t at = 0, size; at + LINE <= packed->size; at += LINE + size) {
        size = number_at(packed->data + at + DIGITS + 1);
        if (size > packed->size - at - LINE)
            break;
        if (number_at(packed->data + at) == key)
            return (Mapping){packed->data + at + LINE, size};
    }
    return (Mapping){0};
}

bool counts_unpack(const char *path, Hash key, Buffer *counts, Error *error) {
    Mapping packed;
    if (!file_map(path, &packed, error))
        return false;
    Mapping member = member_of(&packed, key);
    if (member.size)
        buffer_append(counts, member.data, member.size);
    mapping_release(&packed);
    return true;
}

// `unrun` is set if a function has counted nothing.
static double add_up(const char *path, Hash key, bool *unrun) {
    *unrun = true;
    Mapping packed;
    Error ignored;
    if (!file_map(path, &packed, &ignored))
        return 0;
    Mapping member = member_of(&packed, key);
    double total = 0;
    *unrun = !member.size;
    for (Gcov gcov = gcov_open(member, false); gcov_next(&gcov);) {
        if (gcov.tag != GCOV_COUNTS)
            continue;
        total += gcov_total(&gcov);
        *unrun |= gcov_total(&gcov) == 0;
    }
    mapping_release(&packed);
    return total;
}

double counts_total(const char *path, Hash key) {
    bool unrun;
    return add_up(path, key, &unrun);
}

bool counts_cover_all(const char *path, Hash key) {
    bool unrun;
    add_up(path, key, &unrun);
    return !unrun;
}
