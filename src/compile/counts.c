#include "compile/counts.h"

#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

enum { DIGITS = 16, LINE = 2 * DIGITS + 2, MEMBER_LIMIT = 1 << 30 };

// As gcov-io.h has it: after the header, a record is a tag, its size, and its data. A negative size
// stands for counters that are all zero.
enum { WORD = 4, RECORD_HEADER = 2 * WORD, TAG_ARCS = 0x01a10000 };

// The second word, "B20" and a letter for 12.0. That release gave the header a fourth word, and
// counts sizes in bytes where the earlier ones count words.
enum { VERSION_12 = 0x42323000 };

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

bool counts_unpack(const char *path, Hash key, const char *to, bool *found, Error *error) {
    Mapping packed;
    if (!file_map(path, &packed, error))
        return false;
    Mapping member = member_of(&packed, key);
    *found = member.size > 0;
    bool done = !*found || file_write(to, member.data, member.size, error);
    mapping_release(&packed);
    return done;
}

double counts_total(const char *path, Hash key) {
    Mapping packed;
    Error ignored;
    if (!file_map(path, &packed, &ignored))
        return 0;
    Mapping member = member_of(&packed, key);
    double total = 0;
    uint32_t version = 0;
    if (member.size >= WORD + sizeof version)
        memcpy(&version, member.data + WORD, sizeof version);
    size_t header_words = version < VERSION_12 ? 3 : 4, unit = version < VERSION_12 ? WORD : 1;
    for (size_t at = header_words * WORD; at + RECORD_HEADER <= member.size;) {
        int32_t record[2];
        memcpy(record, member.data + at, sizeof record);
        at += RECORD_HEADER;
        size_t end = at + unit * (size_t)(record[1] > 0 ? record[1] : 0);
        for (uint32_t halves[2];
             record[0] == TAG_ARCS && end <= member.size && at + sizeof halves <= end;
             at += sizeof halves) {
            memcpy(halves, member.data + at, sizeof halves);
            total += halves[0] + 0x1p32 * halves[1];
        }
        at = end;
    }
    mapping_release(&packed);
    return total;
}
