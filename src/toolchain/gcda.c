#include "toolchain/gcda.h"

#include "toolchain/gcov.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { DIGITS = 16, LINE = 2 * DIGITS + 2, MEMBER_LIMIT = 1 << 30, VARIANT_MASK = 0xffff };
enum { GREATEST_SMALL_VALUE = 16, GREATEST_POWER_OF_TWO = 256 };

Hash gcda_key(const char *name, Hash flags) {
    return hash_text(flags, name);
}

Hash gcda_variant_key(Hash key, const CompilerCommand *call) {
    char *const *arguments = call->arguments.items;
    Hash variant = 0;
    for (int i = 1; i < call->arguments.count; i++)
        if (text_among(arguments[i], LIST("-D*", "-U*", "-I*", "-i*", "--define-macro*")))
            variant = hash_text(hash_text(variant, arguments[i]),
                                call_option_has_value(arguments[i]) ? arguments[i + 1] : "");
    return key ^ (variant & VARIANT_MASK);
}

static Hash number_at(const char *digits) {
    char text[DIGITS + 1] = "";
    memcpy(text, digits, DIGITS);
    Hash number = 0;
    hash_parse(text, &number);
    return number;
}

// No ASCII letter or digit is kept, so a profile cannot leak the text that a program has read.
static bool is_kept(uint64_t value) {
    return value <= GREATEST_SMALL_VALUE ||
           (value <= GREATEST_POWER_OF_TWO && !(value & (value - 1)));
}

// For each site, the record holds its runs, a number of values, and each value with its count. GCC
// uses a value only if it is seen in most runs. A small value reveals no more than the counts do.
// Returns false if the record is malformed.
static bool add_small_values(const Gcov *gcov, Buffer *counters) {
    size_t at = 0, end = gcov->size / sizeof(uint64_t);
    while (at + 2 <= end && gcov_count(gcov, at + 1) <= (end - at - 2) / 2) {
        uint64_t runs = gcov_count(gcov, at), values = gcov_count(gcov, at + 1);
        at += 2;
        uint64_t site[4] = {runs, 0};
        for (uint64_t i = 0; i < values; i++, at += 2) {
            if (!is_kept(gcov_count(gcov, at)) || gcov_count(gcov, at + 1) <= runs / 2)
                continue;
            site[1] = 1;
            site[2] = gcov_count(gcov, at);
            site[3] = gcov_count(gcov, at + 1);
        }
        buffer_append(counters, site, (2 + 2 * site[1]) * sizeof *site);
    }
    return at == end;
}

// GCC accepts a function that lacks a kind of counter, so whole records can be left out.
static void add_record(const Gcov *gcov, Mapping whole, Buffer *member) {
    Buffer counters = {0};
    if (gcov->tag == GCOV_VALUES && gcov->lists_values && add_small_values(gcov, &counters)) {
        const uint32_t heading[] = {GCOV_VALUES, (uint32_t)(counters.size / gcov->unit)};
        buffer_append(member, heading, sizeof heading);
        buffer_append(member, buffer_text(&counters), counters.size);
    } else if (gcov->tag != GCOV_VALUES && gcov->tag != GCOV_AVERAGE &&
               gcov->tag != GCOV_ADDRESSES) {
        buffer_append(member, whole.data, whole.size);
    }
    buffer_release(&counters);
}

static void add_member(Hash key, Mapping file, Buffer *packed) {
    Buffer member = {0};
    Gcov gcov = gcov_open(file, false);
    size_t start = gcov.size < file.size ? gcov.size : file.size;
    buffer_append(&member, file.data, start);
    while (gcov_next(&gcov)) {
        size_t end = gcov.at + gcov.size;
        add_record(&gcov, (Mapping){file.data + start, end - start}, &member);
        start = end;
    }
    buffer_append(&member, &(uint32_t){0}, sizeof(uint32_t));
    buffer_format(packed, HASH_FORMAT " " HASH_FORMAT "\n", key, (Hash)member.size);
    buffer_append(packed, member.data, member.size);
    buffer_release(&member);
}

bool gcda_pack(const char *folder, Buffer *packed, Error *error) {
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
        add_member(number_at(names.items[i]), (Mapping){buffer_text(&member), member.size}, packed);
        buffer_release(&member);
        free(path);
    }
    strings_release(&names);
    return read;
}

// Takes the next member off `rest`.
static bool take_member(Mapping *rest, Hash *key, Mapping *member) {
    if (rest->size < LINE || number_at(rest->data + DIGITS + 1) > rest->size - LINE)
        return false;
    *key = number_at(rest->data);
    *member = (Mapping){rest->data + LINE, number_at(rest->data + DIGITS + 1)};
    *rest = (Mapping){member->data + member->size, rest->size - LINE - member->size};
    return true;
}

static bool are_variants(Hash a, Hash b) {
    return (a ^ b) <= VARIANT_MASK;
}

void gcda_repack(Mapping from, Buffer *packed) {
    Mapping member;
    for (Hash key; take_member(&from, &key, &member);)
        add_member(key, member, packed);
}

bool gcda_unpack(const char *path, Hash key, int choice, Buffer *counts, bool *more, Error *error) {
    Mapping packed, member, chosen = {0};
    if (!file_map(path, &packed, error))
        return false;
    Mapping rest = packed;
    int variants = 0;
    Hash found = ~key;
    while (found != key && take_member(&rest, &found, &member)) {
        if (found == key) {
            chosen = member;
        } else if (are_variants(found, key)) {
            if (variants == choice)
                chosen = member;
            variants++;
        }
    }
    *more = found != key && variants > choice + 1;
    if (chosen.size)
        buffer_append(counts, chosen.data, chosen.size);
    mapping_release(&packed);
    return true;
}

// `unexecuted` is set if a function has counted nothing.
static double add_up(const char *path, Hash key, bool *unexecuted) {
    Mapping packed, member;
    Error ignored;
    file_map(path, &packed, &ignored);
    Mapping rest = packed;
    double total = 0;
    *unexecuted = false;
    for (Hash found; take_member(&rest, &found, &member);) {
        if (!are_variants(found, key))
            continue;
        for (Gcov gcov = gcov_open(member, false); gcov_next(&gcov);) {
            if (gcov.tag != GCOV_COUNTS)
                continue;
            double counted = gcov_total(&gcov);
            total += counted;
            *unexecuted |= counted == 0;
        }
    }
    *unexecuted |= total == 0;
    mapping_release(&packed);
    return total;
}

double gcda_total(const char *path, Hash key) {
    bool unexecuted;
    return add_up(path, key, &unexecuted);
}

bool gcda_cover_all(const char *path, Hash key) {
    bool unexecuted;
    add_up(path, key, &unexecuted);
    return !unexecuted;
}
