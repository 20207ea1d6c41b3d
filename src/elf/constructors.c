#include "elf/constructors.h"

#include "elf/symbols.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

bool constructors_are_in(const ElfSection *section) {
    static const char *const names[] = {".init_array*", ".fini_array*", ".preinit_array*", NULL};
    return text_among(section->name, names) && section->size;
}

static int entry_count(const Image *image, const ElfSection *section) {
    return (int)(image_content(image, section).size / image_word(image));
}

// Returns each entry's relocation, which is zeroed if it has none. The caller frees the array.
static Relocation *relocations_of(const Image *image, const ElfSection *section) {
    Relocation *found = memory_new((size_t)entry_count(image, section), sizeof *found);
    EACH_SECTION (table, image) {
        bool applies = image->type == ET_REL ? image_section(image, table->info) == section
                                             : table->flags & SHF_ALLOC;
        if (!applies)
            continue;
        for (int i = 0; i < image_relocation_count(image, table); i++) {
            Relocation relocation = image_relocation(image, table, i);
            uint64_t entry = (relocation.offset - section->address) / image_word(image);
            if (entry < (uint64_t)entry_count(image, section))
                found[entry] = relocation;
        }
    }
    return found;
}

// The lowest bit of an address marks Thumb code.
static ImageSymbol function_at(const Image *image, const ElfSection *home, uint64_t address) {
    uint64_t thumb_bit = image->machine == EM_ARM;
    EACH_SYMBOL (symbol, image)
        if (symbol->type == STT_FUNC && symbol->home && (!home || symbol->home == home) &&
            (symbol->value | thumb_bit) == (address | thumb_bit))
            return *symbol;
    return (ImageSymbol){.name = "?"};
}

ImageSymbol *constructors_find(const Image *image, const ElfSection *section, int *count) {
    *count = entry_count(image, section);
    ImageSymbol *functions = memory_new((size_t)*count, sizeof *functions);
    Relocation *relocations = relocations_of(image, section);
    size_t word = image_word(image);
    for (int i = 0; i < *count; i++) {
        const Relocation *entry = &relocations[i];
        uint64_t address = entry->has_addend
                               ? entry->addend
                               : image_number(image, section->offset + (size_t)i * word, word);
        bool named = entry->symbol.name && *entry->symbol.name && entry->symbol.type != STT_SECTION;
        functions[i] = named ? entry->symbol : function_at(image, entry->symbol.home, address);
    }
    free(relocations);
    return functions;
}

void constructors_list(const Image *image, const ElfSection *section, Strings *names) {
    int count;
    ImageSymbol *functions = constructors_find(image, section, &count);
    for (int i = 0; i < count; i++)
        strings_adopt(names, symbol_stem(functions[i].name));
    free(functions);
}

void constructors_list_all(const Image *image, Strings *names) {
    EACH_SECTION (section, image)
        if (constructors_are_in(section))
            constructors_list(image, section, names);
}

bool constructor_is_generated(const char *name) {
    return text_starts(name, GENERATED_CONSTRUCTOR);
}

bool constructors_run_together(const char *section, const char *other) {
    size_t length = strcspn(section + 1, ".") + 1;
    return strncmp(section, other, length) == 0 &&
           text_equal(section + length + strspn(section + length, ".0"),
                      other + length + strspn(other + length, ".0"));
}
