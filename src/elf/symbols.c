#include "elf/symbols.h"

#include <string.h>

char *symbol_stem(const char *name) {
    static const char *const suffixes[] = {".lto_priv.", ".llvm.", NULL};
    size_t length = strlen(name);
    for (const char *const *suffix = suffixes; *suffix; suffix++) {
        const char *at = strstr(name, *suffix);
        if (at && (size_t)(at - name) < length)
            length = (size_t)(at - name);
    }
    for (size_t end = length; end > 1 && strchr("0123456789.", name[end - 1]); end--)
        if (name[end - 1] == '.')
            length = end - 1;
    return text_slice(name, length);
}

bool symbol_is_global_definition(const ImageSymbol *symbol) {
    return symbol->binding != STB_LOCAL && !symbol->undefined;
}

bool symbol_is_vague(const ImageSymbol *symbol) {
    return symbol->binding == STB_GNU_UNIQUE || (symbol->home && symbol->home->flags & SHF_GROUP);
}

bool symbol_seems_vague(const ImageSymbol *symbol) {
    return symbol_is_vague(symbol) ||
           (symbol->binding == STB_WEAK && text_starts(symbol->name, "_Z"));
}

bool symbol_is_rewritten(const char *name) {
    return text_among(name, LIST("printf", "fprintf", "sprintf", "snprintf", "vprintf", "vfprintf",
                                 "fputs", "fwrite", "puts"));
}

bool symbol_is_builtin(const char *name) {
    static const char *const names[] = {
        "memcpy", "memmove",       "memset",         "memcmp",        "memchr",  "mempcpy",
        "bcmp",   "bzero",         "strlen",         "strcpy",        "stpcpy",  "strchr",
        "strcmp", "strncmp",       "wcslen",         "puts",          "putchar", "fputc",
        "fputs",  "fwrite",        "abort",          "malloc",        "calloc",  "realloc",
        "free",   "aligned_alloc", "posix_memalign", "_Znw*",         "_Zna*",   "_Zdl*",
        "_Zda*",  "__cxa_*",       "__aeabi_*",      "__stack_chk_*", "__tls_*", "_Unwind_*",
        "strcat", "strncat",       "strncpy",        "strnlen",       "strdup",  "strndup",
        "strstr", "strrchr",       "strspn",         "strcspn",       "strpbrk", "sqrt",
        "sqrtf",  "pow",           "powf",           "exp",           "exp2",    "log",
        "sin",    "cos",           "sincos",         "floor",         "ceil",    "ldexp",
        NULL};
    return text_among(name, names) || symbol_is_rewritten(name);
}

// Whether a section is named like .rodata.commands, which a linker script may gather into a table.
static bool has_custom_suffix(const ElfSection *section) {
    static const char *const of_compilers[] = {".text.startup*",  ".text.exit*",  ".text.hot*",
                                               ".text.unlikely*", ".text.split*", ".data.rel*",
                                               ".rodata.str*",    ".rodata.cst*", NULL};
    return text_among(section->name, LIST(".text.*", ".data.*", ".rodata.*", ".bss.*")) &&
           section->has_symbol && !section->named_after_symbol && !(section->flags & SHF_GROUP) &&
           !text_among(section->name, of_compilers) && !strstr(section->name, "..L");
}

bool section_is_custom(const ElfSection *section) {
    static const char *const usual[] = {".text",
                                        ".text.*",
                                        ".data",
                                        ".data.*",
                                        ".rodata",
                                        ".rodata.*",
                                        ".bss",
                                        ".bss.*",
                                        ".tdata*",
                                        ".tbss*",
                                        ".sdata*",
                                        ".sbss*",
                                        ".srodata*",
                                        ".ldata*",
                                        ".lbss*",
                                        ".lrodata*",
                                        ".ltext*",
                                        ".toc",
                                        ".eh_frame",
                                        ".ARM.*",
                                        ".init_array*",
                                        ".fini_array*",
                                        ".sframe",
                                        ".gcc_except_table*",
                                        ".note.gnu.property",
                                        "__patchable_function_entries",
                                        NULL};
    return section && section->flags & SHF_ALLOC && section->size &&
           (!text_among(section->name, usual) || has_custom_suffix(section));
}

// Whether a table's relocations are real uses. In an object, the unwind tables and the debug
// information name every function.
static bool relocates_uses(const Image *image, const ElfSection *table) {
    if (image->type != ET_REL)
        return table->flags & SHF_ALLOC;
    const ElfSection *target = image_section(image, table->info);
    return target && target->flags & SHF_ALLOC && !text_equal(target->name, ".eh_frame");
}

void symbols_list_interposable(const Image *image, bool variables, Strings *names) {
    EACH_SECTION (table, image) {
        if (!relocates_uses(image, table))
            continue;
        int count = image_relocation_count(image, table);
        for (int i = 0; i < count; i++) {
            ImageSymbol symbol = image_relocation(image, table, i).symbol;
            if (symbol.home && symbol.binding == STB_GLOBAL && symbol.visibility == STV_DEFAULT &&
                (variables || symbol.type == STT_FUNC))
                strings_add(names, symbol.name);
        }
    }
    strings_sort(names);
}
