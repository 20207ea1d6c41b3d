#include "elf/linked.h"

#include "elf/symbols.h"
#include "util/memory.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { HIDDEN_VERSION = 0x8000 };

// The structures for symbol versions are the same in 32-bit and 64-bit files.
#define FIELD(kind, at, name)                                                                      \
    image_number(image, (at) + offsetof(Elf64_##kind, name), sizeof((Elf64_##kind){0}.name))

// Returns the last value of a tag in the dynamic section, or 0. If `names` is not NULL, it receives
// the string that each of the tag's values refers to.
static uint64_t read_dynamic(const Image *image, uint64_t tag, Strings *names) {
    const ElfSection *dynamic = image_section_of_type(image, SHT_DYNAMIC);
    const ElfSection *strings = dynamic ? image_section(image, dynamic->link) : NULL;
    if (!strings)
        return 0;
    size_t word = image_word(image);
    uint64_t value = 0;
    for (size_t at = 0; at < image_content(image, dynamic).size; at += 2 * word) {
        if (image_number(image, dynamic->offset + at, word) != tag)
            continue;
        value = image_number(image, dynamic->offset + at + word, word);
        if (names)
            strings_add(names, image_text(image, strings->offset + value));
    }
    return value;
}

bool linked_is_library(const Image *image) {
    return image->type == ET_DYN && !(read_dynamic(image, DT_FLAGS_1, NULL) & DF_1_PIE);
}

void linked_list_exports(const Image *image, ImageSymbol **exports, int *count) {
    const ElfSection *table = image_section_of_type(image, SHT_DYNSYM);
    for (int i = 1; i < image_symbol_count(image, table); i++) {
        ImageSymbol symbol = image_symbol(image, table, (uint64_t)i);
        if (symbol_is_global_definition(&symbol))
            *APPEND(*exports, *count) = symbol;
    }
}

static const char *defined_version(const Image *image, uint64_t number) {
    const ElfSection *table = image_section_of_type(image, SHT_GNU_verdef);
    const ElfSection *names = table ? image_section(image, table->link) : NULL;
    if (!names || number <= VER_NDX_GLOBAL)
        return NULL;
    uint64_t at = table->offset;
    for (uint64_t i = 0; i < table->info; i++) {
        if (FIELD(Verdef, at, vd_ndx) == number) {
            uint64_t entry = at + FIELD(Verdef, at, vd_aux);
            return image_text(image, names->offset + FIELD(Verdaux, entry, vda_name));
        }
        at += FIELD(Verdef, at, vd_next);
    }
    return NULL;
}

static const char *needed_version(const Image *image, uint64_t number) {
    const ElfSection *table = image_section_of_type(image, SHT_GNU_verneed);
    const ElfSection *names = table ? image_section(image, table->link) : NULL;
    if (!names)
        return NULL;
    uint64_t at = table->offset;
    for (uint64_t i = 0; i < table->info; i++) {
        uint64_t entry = at + FIELD(Verneed, at, vn_aux);
        for (uint64_t k = 0; k < FIELD(Verneed, at, vn_cnt); k++) {
            if (FIELD(Vernaux, entry, vna_other) == number)
                return image_text(image, names->offset + FIELD(Vernaux, entry, vna_name));
            entry += FIELD(Vernaux, entry, vna_next);
        }
        at += FIELD(Verneed, at, vn_next);
    }
    return NULL;
}

// An import may vanish with dead code. A new import is allowed only if it is known to resolve.
static void add_import(const ImageSymbol *symbol, const char *version, Facts *facts) {
    bool is_resolvable = version || !symbol->undefined || symbol_is_builtin(symbol->name) ||
                         symbol->binding == STB_WEAK;
    facts_add(facts, FACT_IMPORT, symbol->name, text_copy(version ? version : ""),
              is_resolvable ? FACT_OPTIONAL : FACT_MAY_VANISH);
}

// A program exports its copies of inline functions only by chance, and no library needs them. Some
// linkers export the ends of its segments.
static void add_export(const ImageSymbol *symbol, const char *version, bool hidden, bool library,
                       Facts *facts) {
    const char *separator = hidden ? "@" : "@@";
    char *name =
        version ? text_format("%s%s%s", symbol->name, separator, version) : text_copy(symbol->name);
    bool optional = !library && (symbol_seems_vague(symbol) || symbol->type == STT_NOTYPE);
    facts_add(facts, FACT_EXPORT, name, facts_describe_symbol(symbol),
              optional ? FACT_OPTIONAL : FACT_FIXED);
    free(name);
}

// Lists the targets of copy relocations. The dynamic linker fills them from a library, so they are
// imports although they are defined.
static void list_copied(const Image *image, Index *addresses) {
    EACH_SECTION (table, image)
        for (int i = 0; table->flags & SHF_ALLOC && i < image_relocation_count(image, table); i++) {
            Relocation relocation = image_relocation(image, table, i);
            if (relocation.symbol.home && relocation.symbol.value == relocation.offset)
                index_put(addresses, hash_number(0, relocation.offset), 0);
        }
}

static void add_dynamic_symbols(const Image *image, Facts *facts) {
    const ElfSection *table = image_section_of_type(image, SHT_DYNSYM);
    const ElfSection *versions = image_section_of_type(image, SHT_GNU_versym);
    bool library = linked_is_library(image);
    Index copied = {0};
    if (!library)
        list_copied(image, &copied);
    for (int i = 1; i < image_symbol_count(image, table); i++) {
        ImageSymbol symbol = image_symbol(image, table, (uint64_t)i);
        uint64_t number = versions ? image_number(image, versions->offset + 2 * (size_t)i, 2) : 0;
        bool hidden = number & HIDDEN_VERSION;
        number %= HIDDEN_VERSION;
        if (symbol.undefined || index_get(&copied, hash_number(0, symbol.value)) >= 0)
            add_import(&symbol, needed_version(image, number), facts);
        else if (symbol.binding != STB_LOCAL)
            add_export(&symbol, defined_version(image, number), hidden, library, facts);
    }
    index_release(&copied);
}

// The last interposable call of a function may vanish with a dead caller, so its loss is no fault.
// The calls that remain are protected before the optimiser runs.
static void add_interposable(const Image *image, Facts *facts) {
    Strings names = {0};
    if (linked_is_library(image))
        symbols_list_interposable(image, false, &names);
    for (int i = 0; i < names.count; i++)
        facts_add(facts, "an interposable call of", names.items[i], text_copy(""), FACT_MAY_VANISH);
    strings_release(&names);
}

static void add_loading(const Image *image, Facts *facts) {
    static const struct {
        uint64_t tag;
        const char *topic;
    } lists[] = {{DT_NEEDED, FACT_NEEDED},
                 {DT_SONAME, "the soname"},
                 {DT_RPATH, "the rpath"},
                 {DT_RUNPATH, "the run path"}};
    for (int i = 0; i < COUNT(lists); i++) {
        Strings names = {0};
        read_dynamic(image, lists[i].tag, &names);
        facts_add(facts, lists[i].topic, "", strings_join(&names, " "), FACT_FIXED);
        strings_release(&names);
    }
    Mapping loader = image_content(image, image_section_named(image, ".interp"));
    facts_add(facts, "the loader", "", text_slice(loader.data, loader.size), FACT_FIXED);
    facts_add(facts, "the flags for the loader", "",
              text_format("%u %" PRIx64 " %" PRIx64, image->type,
                          read_dynamic(image, DT_FLAGS, NULL) & ~(uint64_t)DF_STATIC_TLS,
                          read_dynamic(image, DT_FLAGS_1, NULL)),
              FACT_FIXED);
}

// A program without a loader may lose its last relocated constant, and with it the segment.
static void add_hardening(const Image *image, Facts *facts) {
    facts_add(facts, FACT_STACK, "", text_format("%d", image_segment_flags(image, PT_GNU_STACK)),
              FACT_FIXED);
    if (image_segment_flags(image, PT_GNU_RELRO) >= 0 && image_section_of_type(image, SHT_DYNAMIC))
        facts_add(facts, "the protection of relocations", "", text_copy(""), FACT_FIXED);
    facts_add_properties(facts, image);
}

static bool is_usual(const ElfSection *section) {
    static const char *const names[] = {".text",
                                        ".data",
                                        ".rodata",
                                        ".bss",
                                        ".tdata",
                                        ".tbss",
                                        ".sdata*",
                                        ".sbss*",
                                        ".srodata*",
                                        ".ldata",
                                        ".lbss",
                                        ".lrodata",
                                        ".init",
                                        ".fini",
                                        ".plt*",
                                        ".iplt",
                                        ".got*",
                                        ".igot*",
                                        ".interp",
                                        ".eh_frame*",
                                        ".ARM.*",
                                        ".sframe",
                                        ".data.rel.ro",
                                        ".bss.rel.ro",
                                        ".dynbss",
                                        ".relro_padding",
                                        ".tm_clone_table",
                                        ".gcc_except_table*",
                                        "__patchable_function_entries",
                                        NULL};
    bool has_contents = section->type == SHT_PROGBITS || section->type == SHT_NOBITS;
    return !(section->flags & SHF_ALLOC) || !section->size || !has_contents ||
           text_among(section->name, names);
}

// A section whose name is a C identifier is a table between its __start_ and __stop_ symbols, so
// its size matters. Any other may come from a linker script, and hold whatever the optimiser
// leaves.
static void add_sections(const Image *image, Facts *facts) {
    EACH_SECTION (section, image) {
        bool is_table = *section->name != '.' && !(section->flags & SHF_EXECINSTR);
        if (!is_usual(section))
            facts_add(facts, "the section", section->name,
                      text_format("%" PRIu64, is_table ? section->size : 0), FACT_FIXED);
    }
    EACH_SYMBOL (symbol, image) {
        if (!symbol->home || (symbol->type != STT_FUNC && symbol->type != STT_OBJECT) ||
            !(isalpha((unsigned char)*symbol->name) || *symbol->name == '_'))
            continue;
        char *stem = symbol_stem(symbol->name);
        facts_add(facts, "the section of", stem,
                  text_copy(is_usual(symbol->home) ? "" : symbol->home->name), FACT_OPTIONAL);
        free(stem);
    }
}

void linked_add_facts(const Image *image, Facts *facts) {
    add_dynamic_symbols(image, facts);
    add_interposable(image, facts);
    add_sections(image, facts);
    add_loading(image, facts);
    add_hardening(image, facts);
    facts_add_constructors(facts, image);
}

static void read_facts(const char *path, Facts *facts) {
    Image image;
    image_open(path, &image);
    image_read_symbols(&image);
    linked_add_facts(&image, facts);
    if (linked_is_library(&image))
        facts->waivers = NULL;
    image_release(&image);
}

char *linked_compare(const char *before, const char *after, bool of_two_compilers,
                     FactWaiver *const *waivers) {
    Facts old = {.of_two_compilers = of_two_compilers, .waivers = waivers}, new = old;
    read_facts(before, &old);
    read_facts(after, &new);
    char *difference = facts_compare(&old, &new, NULL);
    facts_release(&old);
    facts_release(&new);
    return difference;
}
