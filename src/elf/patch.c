#include "elf/patch.h"

#include <stddef.h>

enum { TABLE_ALIGNMENT = 8 };

static void put(const Image *image, Buffer *bytes, uint64_t offset, size_t size, uint64_t number) {
    for (size_t i = 0; i < size && offset + size <= bytes->size; i++)
        bytes->data[offset + (image->big_endian ? size - 1 - i : i)] = (char)(number >> 8 * i);
}

#define PUT_AS(type, bytes, at, name, number)                                                      \
    put(image, bytes, (at) + offsetof(type, name), sizeof((type){0}.name), number)
#define PUT(kind, bytes, at, name, number)                                                         \
    (image->wide ? PUT_AS(Elf64_##kind, bytes, at, name, number)                                   \
                 : PUT_AS(Elf32_##kind, bytes, at, name, number))

// Some processors keep flags of their own beside the visibility.
static void put_linkage(const Image *image, const ImageSymbol *symbol, uint64_t at, unsigned info,
                        unsigned visibility, Buffer *bytes) {
    size_t other = image->wide ? offsetof(Elf64_Sym, st_other) : offsetof(Elf32_Sym, st_other);
    uint64_t flags = image_number(image, symbol->entry + other, 1) & ~(uint64_t)STV_PROTECTED;
    PUT(Sym, bytes, at, st_info, info);
    PUT(Sym, bytes, at, st_other, flags | visibility);
}

void patch_symbol(const Image *image, const ImageSymbol *symbol, unsigned binding,
                  unsigned visibility, Buffer *bytes) {
    put_linkage(image, symbol, symbol->entry, ELF64_ST_INFO(binding, symbol->type), visibility,
                bytes);
    if (binding == STB_GNU_UNIQUE)
        bytes->data[EI_OSABI] = ELFOSABI_GNU;
}

void patch_empty_section(const Image *image, const ElfSection *section, Buffer *bytes) {
    PUT(Shdr, bytes, section->entry, sh_size, 0);
    EACH_SECTION (table, image)
        if (image_relocation_count(image, table) && image_section(image, table->info) == section)
            PUT(Shdr, bytes, table->entry, sh_size, 0);
}

void patch_align_section(const Image *image, const ElfSection *section, uint64_t alignment,
                         Buffer *bytes) {
    size_t field =
        image->wide ? offsetof(Elf64_Shdr, sh_addralign) : offsetof(Elf32_Shdr, sh_addralign);
    if (image_number(image, section->entry + field, image_word(image)) < alignment)
        PUT(Shdr, bytes, section->entry, sh_addralign, alignment);
}

// Appends `more` to a section, which moves to the end of the file to have room. A NULL section is
// ignored.
static void extend(const Image *image, const ElfSection *section, const Buffer *more,
                   Buffer *bytes) {
    if (!section)
        return;
    while (bytes->size % TABLE_ALIGNMENT)
        buffer_append(bytes, "", 1);
    PUT(Shdr, bytes, section->entry, sh_offset, bytes->size);
    PUT(Shdr, bytes, section->entry, sh_size, section->size + more->size);
    // Appending may move `bytes`, so the old content goes through a copy.
    Buffer patched = {0};
    buffer_append(&patched, bytes->data + section->offset, image_content(image, section).size);
    buffer_append(bytes, patched.data, patched.size);
    buffer_release(&patched);
    buffer_append(bytes, buffer_text(more), more->size);
}

void patch_add_aliases(const Image *image, const ImageSymbol *symbols, const Strings *names,
                       Buffer *bytes) {
    const ElfSection *table = image_section_of_type(image, SHT_SYMTAB);
    const ElfSection *strings = table ? image_section(image, table->link) : NULL;
    size_t size = image->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    Buffer entries = {0}, texts = {0}, section_indices = {0};
    for (int i = 0; strings && i < names->count; i++) {
        uint64_t at = entries.size;
        buffer_append(&entries, image->file.data + symbols[i].entry, size);
        PUT(Sym, &entries, at, st_name, strings->size + texts.size);
        put_linkage(image, &symbols[i], at, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE), STV_HIDDEN,
                    &entries);
        buffer_format(&texts, "%s%c", names->items[i], '\0');
        buffer_append(&section_indices, &(Elf32_Word){0}, sizeof(Elf32_Word));
        put(image, &section_indices, section_indices.size - sizeof(Elf32_Word), sizeof(Elf32_Word),
            (uint64_t)(symbols[i].home - image->sections));
    }
    if (entries.size) {
        extend(image, table, &entries, bytes);
        extend(image, strings, &texts, bytes);
        extend(image, image_section_of_type(image, SHT_SYMTAB_SHNDX), &section_indices, bytes);
    }
    buffer_release(&entries);
    buffer_release(&texts);
    buffer_release(&section_indices);
}
