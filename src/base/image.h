// The sections and symbols of an ELF file, of either width and byte order.
#pragma once

#include "base/file.h"

#include <elf.h>

typedef struct {
    const char *name;
    uint64_t type, flags, address, offset, size, link;
} Section;

typedef struct {
    const char *name;
    unsigned type;
    bool weak;
    const Section *home; // NULL if it is undefined or absolute
    bool undefined;
    uint64_t value, size;
} ImageSymbol;

// Names point into the file. A file that is unreadable or of another kind has nothing in it.
typedef struct {
    Mapping file;
    bool mapped, wide, big_endian;
    Section *sections;
    ImageSymbol *symbols; // only after image_read_symbols
    int section_count, symbol_count;
} Image;

void image_open(const char *path, Image *image);
void image_view(Mapping bytes, Image *image);
void image_read_symbols(Image *image);
void image_release(Image *image);
