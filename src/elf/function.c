#include "elf/function.h"

#include <ctype.h>
#include <string.h>

// A suffix that is only a number marks another function of the same name.
bool function_owns_name(const char *function, const char *symbol) {
    if (!text_starts(symbol, function))
        return false;
    const char *suffix = symbol + strlen(function);
    return !*suffix || (*suffix == '.' && !isdigit((unsigned char)suffix[1]));
}

bool function_owns_symbol(const char *function, const ImageSymbol *symbol) {
    return symbol->type == STT_FUNC && symbol->home && function_owns_name(function, symbol->name);
}

// Local names are left out, since the compiler numbers its labels through the whole file.
static Hash hash_references(Hash hash, const Image *object, const ElfSection *table,
                            const ImageSymbol *code) {
    for (int i = 0; i < image_relocation_count(object, table); i++) {
        Relocation relocation = image_relocation(object, table, i);
        uint64_t into = relocation.offset - code->value;
        if (into >= code->size)
            continue;
        hash = hash_number(hash, into);
        if (relocation.symbol.binding != STB_LOCAL)
            hash = hash_text(hash, relocation.symbol.name);
    }
    return hash;
}

static Hash hash_code(const Image *object, const char *function, const ImageSymbol *code) {
    Hash hash = hash_number(hash_text(0, function), code->size);
    EACH_SECTION (table, object)
        if (image_relocation_count(object, table) &&
            image_section(object, table->info) == code->home)
            hash = hash_references(hash, object, table, code);
    return hash;
}

Hash function_checksum(const Image *object, const char *function) {
    Hash sum = 0;
    EACH_SYMBOL (symbol, object)
        if (function_owns_symbol(function, symbol))
            sum += hash_code(object, function, symbol);
    return sum;
}
