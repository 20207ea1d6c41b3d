#include "recipe/variant.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void variant_release(Variant *variant) {
    free(variant->source);
    strings_release(&variant->needs);
    *variant = (Variant){0};
}

size_t variant_argument_size(const Variant *variant, int index, size_t size) {
    bool is_merged =
        variant->groups && index < variant->needs.count && *variant->needs.items[index] == 'l';
    return is_merged ? size * (size_t)variant->groups : size;
}

void variant_define_value(const Variant *variant, int index, const void *value, size_t size,
                          Buffer *directives) {
    unsigned long long bits = 0;
    if (index >= variant->needs.count || *variant->needs.items[index] != 's' || !value ||
        size > sizeof bits)
        return;
    memcpy(&bits, value, size);
    buffer_format(directives, "#define " VALUE_MACRO " %lluu\n", index, bits);
}

double range_items(const Range *range) {
    return (double)range->global[0] * (double)range->global[1] * (double)range->global[2];
}

int range_class(const Range *range) {
    return ilogb(range_items(range) + 0.5);
}

// Without a group size, the driver chooses one that divides the range, which should then be round.
static size_t cover(size_t global, size_t items, size_t side) {
    enum { ROUND_SIDE = 16 };
    size_t needed = (global + items - 1) / items;
    size_t unit = side ? side : 1 + (needed > ROUND_SIDE) * (ROUND_SIDE - 1);
    return (needed + unit - 1) / unit * unit;
}

bool variant_fit_range(const Variant *variant, const Range *tuned, const Range *launch,
                       Range *range) {
    *range = *launch;
    // The driver may refuse such a launch, and the application must then hear of it.
    for (int i = 0; i < launch->dimensions; i++)
        if (!launch->global[i] || (launch->local[i] && launch->global[i] % launch->local[i]))
            return false;
    if (!variant->items[0] && memcmp(variant->range.local, tuned->local, sizeof tuned->local) == 0)
        return true;
    if (variant->groups) {
        range->local[0] = variant->range.local[0];
        return range->local[0] && launch->global[0] % range->local[0] == 0;
    }
    for (int i = 0; i < launch->dimensions; i++) {
        size_t side = variant->range.local[i];
        if (launch->global[i] >= LONGEST_SIDE)
            return false;
        if (variant->items[0] && i < 2)
            range->global[i] = cover(launch->global[i], (size_t)variant->items[i], side);
        while (side && range->global[i] % side)
            side--;
        if (4 * side < variant->range.local[i])
            return false;
        range->local[i] = side;
    }
    return true;
}

Hash range_hash(Hash hash, const Range *range) {
    hash = hash_bytes(hash_number(hash, (uint64_t)range->dimensions), range->global,
                      sizeof range->global);
    return hash_bytes(hash, range->local, sizeof range->local);
}

Hash variant_hash(const Variant *variant) {
    return range_hash(hash_text(0, variant->source), &variant->range);
}

char *range_describe(const Range *range) {
    Buffer text = {0};
    for (int i = 0; i < range->dimensions; i++)
        buffer_format(&text, "%s%zu", i ? "×" : "", range->global[i]);
    for (int i = 0; *range->local && i < range->dimensions; i++)
        buffer_format(&text, "%s%zu", i ? "×" : " in groups of ", range->local[i]);
    return buffer_take(&text);
}

char *precondition_bytes(const void *bytes, size_t size) {
    Buffer text = {0};
    buffer_add(&text, "=");
    for (size_t i = 0; i < size; i++)
        buffer_format(&text, "%02x", ((const unsigned char *)bytes)[i]);
    return buffer_take(&text);
}

bool precondition_read_bytes(const char *need, Buffer *bytes) {
    if (*need++ != '=')
        return false;
    if (!*need || need[strspn(need, "0123456789abcdef")] || strlen(need) % 2)
        return false;
    for (; *need; need += 2) {
        unsigned char byte =
            (unsigned char)strtoul((const char[]){need[0], need[1], '\0'}, NULL, 16);
        buffer_append(bytes, &byte, 1);
    }
    return true;
}

json_t *lines_json(const char *text) {
    json_t *lines = json_array();
    for (size_t length; lines && *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        if (json_array_append_new(lines, json_stringn(text, length)) != 0) {
            json_decref(lines);
            lines = NULL;
        }
    }
    return lines;
}

char *lines_read(const json_t *lines) {
    Buffer text = {0};
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        if (!line) {
            buffer_release(&text);
            return NULL;
        }
        buffer_format(&text, "%s\n", line);
    }
    return text.size ? buffer_take(&text) : NULL;
}

json_t *range_json(const Range *range) {
    json_t *global = json_array(), *local = json_array();
    for (int i = 0; i < range->dimensions; i++) {
        json_array_append_new(global, json_integer((json_int_t)range->global[i]));
        if (*range->local)
            json_array_append_new(local, json_integer((json_int_t)range->local[i]));
    }
    return json_pack("{s:o,s:o}", "global", global, "local", local);
}

bool range_read(const json_t *object, Range *range) {
    const json_t *global = json_object_get(object, "global"),
                 *local = json_object_get(object, "local");
    size_t count = json_array_size(global);
    *range = (Range){(int)count, {1, 1, 1}};
    bool read = count >= 1 && count <= 3 && json_is_array(local) &&
                (!json_array_size(local) || json_array_size(local) == count);
    for (size_t i = 0; read && i < count; i++) {
        json_int_t all = json_integer_value(json_array_get(global, i)),
                   group = json_integer_value(json_array_get(local, i));
        read = all > 0 && (group > 0 || !json_array_size(local));
        range->global[i] = (size_t)all;
        range->local[i] = (size_t)group;
    }
    return read;
}

json_t *variant_json(const Variant *variant) {
    json_t *object = range_json(&variant->range), *needs = json_array();
    for (int i = 0; i < variant->needs.count; i++)
        json_array_append_new(needs, json_string(variant->needs.items[i]));
    json_object_set_new(object, "needs", needs);
    if (variant->items[0])
        json_object_set_new(object, "items",
                            json_pack("[i,i]", variant->items[0], variant->items[1]));
    if (variant->groups)
        json_object_set_new(object, "groups", json_integer(variant->groups));
    if (variant->any_offset)
        json_object_set_new(object, "any_offset", json_true());
    if (variant->source)
        json_object_set_new(object, "source", lines_json(variant->source));
    return object;
}

static bool is_need(const char *need) {
    Buffer bytes = {0};
    bool valid = need && (!*need || precondition_read_bytes(need, &bytes) ||
                          (strchr("rwls", *need) && !need[1 + strspn(need + 1, "0123456789")]));
    buffer_release(&bytes);
    return valid;
}

static bool read_items(json_t *items, Variant *variant) {
    if (!items)
        return true;
    if (!variant->source ||
        json_unpack(items, "[i,i!]", &variant->items[0], &variant->items[1]) != 0)
        return false;
    for (int i = 0; i < 2; i++)
        if (variant->items[i] < 1 || variant->items[i] > MOST_LANES)
            return false;
    return true;
}

bool variant_read(const json_t *object, Variant *variant) {
    const json_t *needs = json_object_get(object, "needs"),
                 *source = json_object_get(object, "source");
    *variant = (Variant){lines_read(source)};
    bool read = range_read(object, &variant->range) && (!source || variant->source) &&
                json_is_array(needs) && json_array_size(needs) <= MOST_ARGUMENTS;
    for (size_t i = 0; read && i < json_array_size(needs); i++) {
        const char *need = json_string_value(json_array_get(needs, i));
        read = is_need(need);
        strings_add(&variant->needs, read ? need : "");
    }
    json_int_t groups = json_integer_value(json_object_get(object, "groups"));
    if (groups < 0 || groups > MOST_MERGED_GROUPS || (groups && !variant->source))
        return false;
    variant->groups = (int)groups;
    variant->any_offset = json_is_true(json_object_get(object, "any_offset"));
    return read && read_items(json_object_get(object, "items"), variant);
}
