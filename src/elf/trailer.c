// The layout is: the object, the code, the source's name and the flags with a NUL after each, and
// a Footer.
#include "elf/trailer.h"

#include "elf/stamp.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "honecc lto code 1"

typedef struct {
    uint64_t object_size, code_size;
    Hash kind, content;
    char magic[24];
} Footer;

void trailer_append(Buffer *object, const Trailer *trailer) {
    Footer footer = {.object_size = object->size,
                     .code_size = trailer->code.size,
                     .kind = trailer->kind,
                     .magic = MAGIC};
    buffer_append(object, trailer->code.data, trailer->code.size);
    buffer_append(object, trailer->source, strlen(trailer->source) + 1);
    strings_pack(&trailer->flags, object);
    footer.content = hash_bytes(0, object->data, object->size);
    buffer_append(object, &footer, sizeof footer);
}

static bool read_footer(Mapping object, Footer *footer) {
    if (object.size < sizeof *footer)
        return false;
    size_t size = object.size - sizeof *footer;
    memcpy(footer, object.data + size, sizeof *footer);
    return memcmp(footer->magic, MAGIC, sizeof MAGIC) == 0 && footer->object_size < size &&
           footer->code_size < size - footer->object_size && object.data[size - 1] == '\0';
}

bool trailer_read(Mapping object, Trailer *trailer) {
    *trailer = (Trailer){0};
    object = stamp_remove(object);
    Footer footer;
    if (!read_footer(object, &footer) ||
        hash_bytes(0, object.data, object.size - sizeof footer) != footer.content)
        return false;
    trailer->kind = footer.kind;
    trailer->code = (Mapping){.data = object.data + footer.object_size, .size = footer.code_size};
    const char *source = trailer->code.data + trailer->code.size;
    const char *flags = source + strlen(source) + 1;
    const char *end = object.data + object.size - sizeof footer;
    trailer->source = text_copy(source);
    strings_unpack(&trailer->flags, flags, (size_t)(end - flags));
    return true;
}

void trailer_release(Trailer *trailer) {
    free(trailer->source);
    strings_release(&trailer->flags);
    *trailer = (Trailer){0};
}
