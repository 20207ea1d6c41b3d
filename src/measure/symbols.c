#include "measure/symbols.h"

#include "base/file.h"
#include "base/memory.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static bool take(const Mapping *file, uint64_t offset, void *thing, size_t size) {
    bool within = offset <= file->size && size <= file->size - offset;
    if (within)
        memcpy(thing, file->data + offset, size);
    return within;
}

static bool section_at(const Mapping *file, const Elf64_Ehdr *header, unsigned index,
                       Elf64_Shdr *section) {
    return index < header->e_shnum &&
           take(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

static void read_table(const Mapping *file, const Elf64_Ehdr *header, const Elf64_Shdr *table,
                       bool defined, Symbols *symbols) {
    Elf64_Shdr names, home;
    Elf64_Sym entry;
    if (!section_at(file, header, table->sh_link, &names))
        return;
    for (uint64_t at = 0;
         at < table->sh_size && take(file, table->sh_offset + at, &entry, sizeof entry);
         at += sizeof entry) {
        uint64_t name = names.sh_offset + entry.st_name;
        bool wanted = defined ? ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx
                              : !entry.st_shndx && entry.st_name;
        if (!wanted || name >= file->size || !section_at(file, header, entry.st_shndx, &home))
            continue;
        *APPEND(symbols->items, symbols->count) =
            (Symbol){text_slice(file->data + name, strnlen(file->data + name, file->size - name)),
                     entry.st_value - home.sh_addr + home.sh_offset, entry.st_size};
    }
}

static int by_offset(const void *a, const void *b) {
    const Symbol *first = a, *second = b;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static bool read_header(const Mapping *file, Elf64_Ehdr *header) {
    return take(file, 0, header, sizeof *header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64;
}

Footprint footprint_of(const Mapping *file) {
    Footprint footprint = {0};
    Elf64_Ehdr header;
    Elf64_Shdr section;
    bool known = read_header(file, &header);
    for (unsigned i = 0; known && section_at(file, &header, i, &section); i++)
        if (section.sh_flags & SHF_ALLOC && section.sh_type != SHT_NOBITS &&
            section.sh_type != SHT_X86_64_UNWIND)
            *(section.sh_flags & SHF_EXECINSTR ? &footprint.code : &footprint.data) +=
                (double)section.sh_size;
    return footprint;
}

Footprint footprint_read(const char *path) {
    Mapping file;
    Error ignored;
    if (!file_map(path, &file, &ignored))
        return (Footprint){0};
    Footprint footprint = footprint_of(&file);
    mapping_release(&file);
    return footprint;
}

static void read_symbols(const char *path, bool defined, Symbols *symbols) {
    *symbols = (Symbols){0};
    Mapping file;
    Error ignored;
    if (!file_map(path, &file, &ignored))
        return;
    Elf64_Ehdr header;
    Elf64_Shdr section;
    bool known = read_header(&file, &header);
    for (unsigned i = 0; known && section_at(&file, &header, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB)
            read_table(&file, &header, &section, defined, symbols);
    if (symbols->count)
        qsort(symbols->items, (size_t)symbols->count, sizeof(Symbol), by_offset);
    mapping_release(&file);
}

void symbols_read(const char *path, Symbols *symbols) {
    read_symbols(path, true, symbols);
}

void symbols_add_needed(const char *path, Strings *names) {
    Symbols symbols;
    read_symbols(path, false, &symbols);
    for (int i = 0; i < symbols.count; i++)
        strings_add(names, symbols.items[i].name);
    symbols_release(&symbols);
}

void symbols_release(Symbols *symbols) {
    for (int i = 0; i < symbols->count; i++)
        free(symbols->items[i].name);
    free(symbols->items);
    *symbols = (Symbols){0};
}

int symbols_at(const Symbols *symbols, uint64_t offset) {
    int after = 0;
    for (int end = symbols->count; after < end;) {
        int middle = after + (end - after) / 2;
        if (symbols->items[middle].offset <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    return after && offset - symbols->items[after - 1].offset < symbols->items[after - 1].size
               ? after - 1
               : -1;
}
