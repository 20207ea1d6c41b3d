#include "recipe/untuned.h"

#include <stdlib.h>
#include <string.h>

static char *key_of(const char *name, Hash variant) {
    return text_format("%08x", (unsigned)hash_text(variant, name));
}

void untuned_add(Strings *keys, const char *name, Hash variant) {
    strings_adopt(keys, key_of(name, variant));
}

char *untuned_join(Strings *keys) {
    strings_sort(keys);
    char *joined = strings_join(keys, " ");
    strings_release(keys);
    return joined;
}

bool untuned_has(const char *untuned, const char *name, Hash variant) {
    char *key = key_of(name, variant);
    bool has = untuned && strstr(untuned, key);
    free(key);
    return has;
}
