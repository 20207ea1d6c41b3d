// Reads the sections, symbols and relocations of an ELF file, of either width and byte order.
#pragma once

#include "util/file.h"

#include <elf.h>

typedef struct {
    const char *name;
    uint64_t type, flags, address, offset, size, link, info;
    uint64_t entry; // the file offset of its header

    // image_read_symbols() sets whether a function or variable lies in the section, and whether the
    // section is named after one, as under -ffunction-sections.
    bool has_symbol, named_after_symbol;
} ElfSection;

typedef struct {
    const char *name;
    unsigned type, binding, visibility;
    const ElfSection *home; // NULL if it is undefined, absolute or common
    bool undefined;
    uint64_t value, size;
    uint64_t entry; // the file offset of its entry in the symbol table
} ImageSymbol;

typedef struct {
    unsigned type; // R_…
    uint64_t offset, addend;
    bool has_addend; // else the addend is in the place that it changes
    ImageSymbol symbol;
} Relocation;

// Names point into the file. A file that is unreadable or not ELF gives an empty image.
typedef struct {
    Mapping file;
    bool mapped, wide, big_endian;
    unsigned type, machine; // ET_… and EM_…
    ElfSection *sections;
    ImageSymbol *symbols; // those that have names; only after image_read_symbols
    int section_count, symbol_count;
} Image;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_SECTION(name, image)                                                                  \
    for (const ElfSection *name = (image)->sections;                                               \
         name && name < (image)->sections + (image)->section_count; name++)
#define EACH_SYMBOL(name, image)                                                                   \
    for (const ImageSymbol *name = (image)->symbols;                                               \
         name && name < (image)->symbols + (image)->symbol_count; name++)
// NOLINTEND(bugprone-macro-parentheses)

void image_open(const char *path, Image *image);
void image_view(Mapping bytes, Image *image);
void image_read_symbols(Image *image);
void image_release(Image *image);

// What lies outside the file reads as 0, as "", or as no bytes.
uint64_t image_number(const Image *image, uint64_t offset, size_t size);
const char *image_text(const Image *image, uint64_t offset);
Mapping image_content(const Image *image, const ElfSection *section);

// Returns the size of an address.
size_t image_word(const Image *image);

// These return NULL if there is no such section.
const ElfSection *image_section(const Image *image, uint64_t index);
const ElfSection *image_section_of_type(const Image *image, uint64_t type);
const ElfSection *image_section_named(const Image *image, const char *name);

// These count the entries of a table of symbols or relocations. Any other section, or NULL, has 0.
int image_symbol_count(const Image *image, const ElfSection *table);
int image_relocation_count(const Image *image, const ElfSection *table);
ImageSymbol image_symbol(const Image *image, const ElfSection *table, uint64_t index);
Relocation image_relocation(const Image *image, const ElfSection *table, int index);

// Returns the flags of the first segment of this type, or -1 if there is none.
int image_segment_flags(const Image *image, unsigned type);
