#include "elf/object.h"

#include "elf/facts.h"
#include "elf/symbols.h"
#include "ir/isa.h"

#include <stdlib.h>
#include <string.h>

// Splitting a module gives hidden names to what its partitions share, and to the versions of a
// function.
static void add_symbol(const ImageSymbol *symbol, Exposure exposure, Facts *facts) {
    if (symbol->binding == STB_LOCAL || strstr(symbol->name, ".llvm.") ||
        text_ends(symbol->name, ISA_SUFFIX))
        return;
    bool exported = exposure.library && symbol->visibility == STV_DEFAULT;
    if (symbol->undefined)
        facts_add(facts, "the reference to", symbol->name, text_format("%u", symbol->binding),
                  FACT_OPTIONAL);
    else if (exported || !symbol_seems_vague(symbol))
        facts_add(facts, "the symbol", symbol->name, facts_describe_symbol(symbol), FACT_FIXED);
}

static void add_interposable(const Image *image, Facts *facts) {
    Strings names = {0};
    symbols_list_interposable(image, false, &names);
    for (int i = 0; i < names.count; i++)
        facts_add(facts, "an interposable call of", names.items[i], text_copy(""), FACT_FIXED);
    strings_release(&names);
}

static void add_custom_sections(const Image *image, Facts *facts) {
    EACH_SECTION (section, image)
        if (section_is_custom(section))
            facts_add(facts, "the section", section->name,
                      text_format("%" PRIu64 " %" PRIu64, section->size, section->flags),
                      FACT_FIXED);
    EACH_SYMBOL (symbol, image) {
        if (!section_is_custom(symbol->home) || symbol->type != STT_OBJECT)
            continue;
        char *stem = symbol_stem(symbol->name);
        facts_add(facts, "the place of", stem,
                  text_format("%s %" PRIu64, symbol->home->name, symbol->value), FACT_FIXED);
        free(stem);
    }
}

static void add_facts(const Image *image, Exposure exposure, Facts *facts) {
    EACH_SYMBOL (symbol, image)
        add_symbol(symbol, exposure, facts);
    if (exposure.pic)
        add_interposable(image, facts);
    add_custom_sections(image, facts);
    facts_add_constructors(facts, image);
    facts_add_properties(facts, image);
    const ElfSection *stack = image_section_named(image, ".note.GNU-stack");
    if (stack && stack->flags & SHF_EXECINSTR)
        facts_add(facts, "an executable stack", "", text_copy(""), FACT_FIXED);
}

char *object_compare(const Image *before, const Image *after, Exposure exposure) {
    Facts old = {.of_two_compilers = exposure.of_two_compilers}, new = old;
    add_facts(before, exposure, &old);
    add_facts(after, exposure, &new);
    char *difference = facts_compare(&old, &new, NULL);
    facts_release(&old);
    facts_release(&new);
    return difference;
}

static Hash hash_code(const Image *image) {
    Hash hash = 0;
    EACH_SECTION (section, image) {
        Mapping content = image_content(image, section);
        if (section->flags & SHF_ALLOC)
            hash = hash_bytes(hash, content.data, content.size);
    }
    EACH_SYMBOL (symbol, image)
        if (symbol->undefined)
            hash += hash_text(0, symbol->name);
    return hash;
}

bool object_has_same_code(const Image *a, const Image *b) {
    return hash_code(a) == hash_code(b);
}

const ElfSection *object_custom_section(const Image *image, uint64_t flags) {
    EACH_SECTION (section, image)
        if (section_is_custom(section) && (section->flags & flags) == flags)
            return section;
    return NULL;
}

// Weak functions, such as those of templates, have their own sections under any flags.
bool object_is_intermediate(const Image *image) {
    return image->type != ET_REL || image_section_named(image, ".gnu.lto_.opts") ||
           image_section_named(image, ".llvm.lto");
}

uint64_t object_code_size(const Image *image) {
    uint64_t size = 0;
    EACH_SECTION (section, image)
        if (section->flags & SHF_EXECINSTR)
            size += section->size;
    return size;
}
