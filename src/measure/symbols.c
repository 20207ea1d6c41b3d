#include "measure/symbols.h"

#include "elf/image.h"
#include "util/memory.h"

#include <stdlib.h>

static int by_offset(const void *a, const void *b) {
    const Symbol *first = a, *second = b;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static void add_function(const ImageSymbol *function, Symbols *symbols) {
    const ElfSection *home = function->home;
    *APPEND(symbols->items, symbols->count) =
        (Symbol){.name = text_copy(function->name),
                 .offset = function->value - home->address + home->offset,
                 .size = function->size};
}

static void sort(Symbols *symbols) {
    if (symbols->count)
        qsort(symbols->items, (size_t)symbols->count, sizeof(Symbol), by_offset);
}

void symbols_read(const char *path, Symbols *symbols) {
    Image image;
    image_open(path, &image);
    image_read_symbols(&image);
    *symbols = (Symbols){0};
    for (const ImageSymbol *at = image.symbols; at < image.symbols + image.symbol_count; at++)
        if (at->type == STT_FUNC && at->home)
            add_function(at, symbols);
    sort(symbols);
    image_release(&image);
}

void symbols_read_global(const char *path, Symbols *symbols) {
    Image image;
    image_open(path, &image);
    const ElfSection *table = image_section_of_type(&image, SHT_SYMTAB);
    if (!table)
        table = image_section_of_type(&image, SHT_DYNSYM);
    *symbols = (Symbols){0};
    for (int i = 0; i < image_symbol_count(&image, table); i++) {
        ImageSymbol symbol = image_symbol(&image, table, (uint64_t)i);
        bool is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
        if (is_function && symbol.home && symbol.binding != STB_LOCAL)
            add_function(&symbol, symbols);
    }
    sort(symbols);
    image_release(&image);
}

void symbols_add_needed(const char *path, Strings *names) {
    Image image;
    image_open(path, &image);
    image_read_symbols(&image);
    for (int i = 0; i < image.symbol_count; i++)
        if (image.symbols[i].undefined)
            strings_add(names, image.symbols[i].name);
    image_release(&image);
}

void symbols_release(Symbols *symbols) {
    for (int i = 0; i < symbols->count; i++)
        free(symbols->items[i].name);
    free(symbols->items);
    *symbols = (Symbols){0};
}

int symbols_at(const Symbols *symbols, uint64_t offset) {
    int after = 0, end = symbols->count;
    while (after < end) {
        int middle = after + (end - after) / 2;
        if (symbols->items[middle].offset <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0)
        return -1;
    const Symbol *nearest = &symbols->items[after - 1];
    return offset - nearest->offset < nearest->size ? after - 1 : -1;
}
