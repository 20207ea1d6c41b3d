#include "base/image.h"

#include "base/memory.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// What lies outside the file reads as 0.
static uint64_t number_at(const Image *image, uint64_t offset, size_t size) {
    uint64_t number = 0;
    if (offset > image->file.size || size > image->file.size - offset)
        return 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 |
                 (unsigned char)image->file.data[offset + (image->big_endian ? i : size - 1 - i)];
    return number;
}

#define FIELD_OF(type, at, name)                                                                   \
    number_at(image, (at) + offsetof(type, name), sizeof((type){0}.name))
#define FIELD(kind, at, name)                                                                      \
    (image->wide ? FIELD_OF(Elf64_##kind, at, name) : FIELD_OF(Elf32_##kind, at, name))

static const char *text_at(const Image *image, uint64_t offset) {
    bool whole = offset < image->file.size &&
                 memchr(image->file.data + offset, 0, image->file.size - offset);
    return whole ? image->file.data + offset : "";
}

void image_view(Mapping bytes, Image *image) {
    *image = (Image){bytes};
    if (bytes.size < EI_NIDENT || memcmp(bytes.data, ELFMAG, SELFMAG) != 0)
        return;
    image->wide = bytes.data[EI_CLASS] == ELFCLASS64;
    image->big_endian = bytes.data[EI_DATA] == ELFDATA2MSB;
    uint64_t table = FIELD(Ehdr, 0, e_shoff), step = FIELD(Ehdr, 0, e_shentsize);
    uint64_t names = FIELD(Shdr, table + step * FIELD(Ehdr, 0, e_shstrndx), sh_offset);
    for (uint64_t i = 0, at = table; i < FIELD(Ehdr, 0, e_shnum); i++, at += step)
        *APPEND(image->sections, image->section_count) =
            (Section){text_at(image, names + FIELD(Shdr, at, sh_name)),
                      FIELD(Shdr, at, sh_type),
                      FIELD(Shdr, at, sh_flags),
                      FIELD(Shdr, at, sh_addr),
                      FIELD(Shdr, at, sh_offset),
                      FIELD(Shdr, at, sh_size),
                      FIELD(Shdr, at, sh_link)};
}

void image_open(const char *path, Image *image) {
    Mapping file;
    Error ignored;
    bool mapped = file_map(path, &file, &ignored);
    image_view(mapped ? file : (Mapping){0}, image);
    image->mapped = mapped;
}

static void read_table(Image *image, const Section *table) {
    uint64_t step = image->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym),
             sections = (uint64_t)image->section_count;
    for (uint64_t at = table->offset;
         table->link < sections && at < table->offset + table->size && at < image->file.size;
         at += step) {
        uint64_t info = FIELD(Sym, at, st_info), home = FIELD(Sym, at, st_shndx);
        const char *name =
            text_at(image, image->sections[table->link].offset + FIELD(Sym, at, st_name));
        if (*name)
            *APPEND(image->symbols, image->symbol_count) =
                (ImageSymbol){name,
                              (unsigned)ELF64_ST_TYPE(info),
                              info >> 4 == STB_WEAK,
                              home && home < sections ? &image->sections[home] : NULL,
                              home == SHN_UNDEF,
                              FIELD(Sym, at, st_value),
                              FIELD(Sym, at, st_size)};
    }
}

void image_read_symbols(Image *image) {
    for (int i = 0; i < image->section_count; i++)
        if (image->sections[i].type == SHT_SYMTAB)
            read_table(image, &image->sections[i]);
}

void image_release(Image *image) {
    if (image->mapped)
        mapping_release(&image->file);
    free(image->sections);
    free(image->symbols);
    *image = (Image){0};
}
