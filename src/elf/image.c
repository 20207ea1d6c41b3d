#include "elf/image.h"

#include "util/memory.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

uint64_t image_number(const Image *image, uint64_t offset, size_t size) {
    uint64_t number = 0;
    if (offset > image->file.size || size > image->file.size - offset)
        return 0;
    for (size_t i = 0; i < size; i++) {
        size_t byte = image->big_endian ? i : size - 1 - i;
        number = number << 8 | (unsigned char)image->file.data[offset + byte];
    }
    return number;
}

#define FIELD_OF(type, at, name)                                                                   \
    image_number(image, (at) + offsetof(type, name), sizeof((type){0}.name))
#define FIELD(kind, at, name)                                                                      \
    (image->wide ? FIELD_OF(Elf64_##kind, at, name) : FIELD_OF(Elf32_##kind, at, name))
#define SIZE(kind) (image->wide ? sizeof(Elf64_##kind) : sizeof(Elf32_##kind))

const char *image_text(const Image *image, uint64_t offset) {
    bool terminated = offset < image->file.size &&
                      memchr(image->file.data + offset, 0, image->file.size - offset);
    return terminated ? image->file.data + offset : "";
}

Mapping image_content(const Image *image, const ElfSection *section) {
    if (!section || section->type == SHT_NOBITS || section->offset > image->file.size ||
        section->size > image->file.size - section->offset)
        return (Mapping){.data = ""};
    return (Mapping){.data = image->file.data + section->offset, .size = section->size};
}

size_t image_word(const Image *image) {
    return SIZE(Addr);
}

// A count or index that is too large for the file's header is in the first section's header.
static void read_sections(Image *image) {
    uint64_t table = FIELD(Ehdr, 0, e_shoff), step = SIZE(Shdr);
    uint64_t count = FIELD(Ehdr, 0, e_shnum), names_index = FIELD(Ehdr, 0, e_shstrndx);
    if (table && !count)
        count = FIELD(Shdr, table, sh_size);
    if (names_index == SHN_XINDEX)
        names_index = FIELD(Shdr, table, sh_link);
    uint64_t names = FIELD(Shdr, table + step * names_index, sh_offset);
    for (uint64_t i = 0, at = table; i < count && at < image->file.size; i++, at += step)
        *APPEND(image->sections, image->section_count) =
            (ElfSection){.name = image_text(image, names + FIELD(Shdr, at, sh_name)),
                         .type = FIELD(Shdr, at, sh_type),
                         .flags = FIELD(Shdr, at, sh_flags),
                         .address = FIELD(Shdr, at, sh_addr),
                         .offset = FIELD(Shdr, at, sh_offset),
                         .size = FIELD(Shdr, at, sh_size),
                         .link = FIELD(Shdr, at, sh_link),
                         .info = FIELD(Shdr, at, sh_info),
                         .entry = at};
}

void image_view(Mapping bytes, Image *image) {
    *image = (Image){.file = bytes};
    if (bytes.size < EI_NIDENT || memcmp(bytes.data, ELFMAG, SELFMAG) != 0)
        return;
    image->wide = bytes.data[EI_CLASS] == ELFCLASS64;
    image->big_endian = bytes.data[EI_DATA] == ELFDATA2MSB;
    image->type = (unsigned)FIELD(Ehdr, 0, e_type);
    image->machine = (unsigned)FIELD(Ehdr, 0, e_machine);
    read_sections(image);
}

void image_open(const char *path, Image *image) {
    Mapping file;
    Error ignored;
    bool mapped = file_map(path, &file, &ignored);
    image_view(mapped ? file : (Mapping){0}, image);
    image->mapped = mapped;
}

const ElfSection *image_section(const Image *image, uint64_t index) {
    return index && index < (uint64_t)image->section_count ? &image->sections[index] : NULL;
}

const ElfSection *image_section_of_type(const Image *image, uint64_t type) {
    EACH_SECTION (section, image)
        if (section->type == type)
            return section;
    return NULL;
}

const ElfSection *image_section_named(const Image *image, const char *name) {
    EACH_SECTION (section, image)
        if (text_equal(section->name, name))
            return section;
    return NULL;
}

int image_symbol_count(const Image *image, const ElfSection *table) {
    if (!table || (table->type != SHT_SYMTAB && table->type != SHT_DYNSYM))
        return 0;
    return (int)(image_content(image, table).size / SIZE(Sym));
}

// The table of large section numbers follows the table of symbols, near the end of the file.
static uint64_t section_index_of(const Image *image, uint64_t home, uint64_t index) {
    if (home != SHN_XINDEX)
        return home < SHN_LORESERVE ? home : SHN_UNDEF;
    for (int i = image->section_count - 1; i > 0; i--)
        if (image->sections[i].type == SHT_SYMTAB_SHNDX)
            return image_number(image, image->sections[i].offset + index * sizeof(Elf32_Word),
                                sizeof(Elf32_Word));
    return SHN_UNDEF;
}

ImageSymbol image_symbol(const Image *image, const ElfSection *table, uint64_t index) {
    const ElfSection *names = table ? image_section(image, table->link) : NULL;
    if (!names)
        return (ImageSymbol){.name = "", .undefined = true};
    uint64_t at = table->offset + index * SIZE(Sym);
    uint64_t info = FIELD(Sym, at, st_info), home = FIELD(Sym, at, st_shndx);
    return (ImageSymbol){.name = image_text(image, names->offset + FIELD(Sym, at, st_name)),
                         .type = (unsigned)ELF64_ST_TYPE(info),
                         .binding = (unsigned)(info >> 4),
                         .visibility = (unsigned)ELF64_ST_VISIBILITY(FIELD(Sym, at, st_other)),
                         .home = image_section(image, section_index_of(image, home, index)),
                         .undefined = home == SHN_UNDEF,
                         .value = FIELD(Sym, at, st_value),
                         .size = FIELD(Sym, at, st_size),
                         .entry = at};
}

void image_read_symbols(Image *image) {
    const ElfSection *table = image_section_of_type(image, SHT_SYMTAB);
    for (int i = 0; i < image_symbol_count(image, table); i++) {
        ImageSymbol symbol = image_symbol(image, table, (uint64_t)i);
        if (*symbol.name)
            *APPEND(image->symbols, image->symbol_count) = symbol;
        if (!symbol.home || (symbol.type != STT_FUNC && symbol.type != STT_OBJECT))
            continue;
        ElfSection *home = &image->sections[symbol.home - image->sections];
        home->has_symbol = true;
        if (text_ends(home->name, symbol.name))
            home->named_after_symbol = true;
    }
}

static size_t relocation_size(const Image *image, const ElfSection *table) {
    return table->type == SHT_RELA ? SIZE(Rela) : SIZE(Rel);
}

int image_relocation_count(const Image *image, const ElfSection *table) {
    if (!table || (table->type != SHT_RELA && table->type != SHT_REL))
        return 0;
    return (int)(image_content(image, table).size / relocation_size(image, table));
}

Relocation image_relocation(const Image *image, const ElfSection *table, int index) {
    uint64_t at = table->offset + (uint64_t)index * relocation_size(image, table);
    uint64_t info = FIELD(Rel, at, r_info);
    uint64_t symbol = image->wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    bool has_addend = table->type == SHT_RELA;
    return (Relocation){.type = (unsigned)(image->wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info)),
                        .offset = FIELD(Rel, at, r_offset),
                        .addend = has_addend ? FIELD(Rela, at, r_addend) : 0,
                        .has_addend = has_addend,
                        .symbol = image_symbol(image, image_section(image, table->link), symbol)};
}

int image_segment_flags(const Image *image, unsigned type) {
    uint64_t at = FIELD(Ehdr, 0, e_phoff);
    for (uint64_t i = 0; image->type && i < FIELD(Ehdr, 0, e_phnum); i++, at += SIZE(Phdr))
        if (FIELD(Phdr, at, p_type) == type)
            return (int)FIELD(Phdr, at, p_flags);
    return -1;
}

void image_release(Image *image) {
    if (image->mapped)
        mapping_release(&image->file);
    free(image->sections);
    free(image->symbols);
    *image = (Image){0};
}
