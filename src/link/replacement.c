#include "link/replacement.h"

#include "elf/patch.h"
#include "elf/symbols.h"
#include "link/initialisers.h"
#include "link/lto.h"
#include "link/stub.h"
#include "util/memory.h"

#include <stdlib.h>

// These bits say how a name occurs. "Inside" is in an input that goes into LTO.
enum {
    DEFINED_INSIDE = 1 << 0, // even if only as a static
    GLOBAL_INSIDE = 1 << 1,
    DEFINED_OUTSIDE = 1 << 2,
    USED_OUTSIDE = 1 << 3,
    USED_INSIDE = 1 << 4,
    DEFINED_BY_LTO = 1 << 5,
};

typedef struct {
    const Resolution *resolution;
    Index names;                     // the bits of each name
    Index by_name;                   // positions in `definitions`
    const ImageSymbol **definitions; // the global ones inside
    int definition_count;
} LinkSymbols;

static int bits_of(const LinkSymbols *symbols, const char *name) {
    int bits = index_get(&symbols->names, hash_text(0, name));
    return bits < 0 ? 0 : bits;
}

static void set_bits(LinkSymbols *symbols, const char *name, int bits) {
    index_put(&symbols->names, hash_text(0, name), bits_of(symbols, name) | bits);
}

static const ImageSymbol *definition_of(const LinkSymbols *symbols, const char *name) {
    int at = index_get(&symbols->by_name, hash_text(0, name));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the index holds only valid positions
    return at < 0 ? NULL : symbols->definitions[at];
}

static void record_lto_symbol(LinkSymbols *symbols, const ImageSymbol *symbol) {
    set_bits(symbols, symbol->name, symbol->undefined ? USED_INSIDE : DEFINED_INSIDE);
    const ImageSymbol *earlier = definition_of(symbols, symbol->name);
    if (!symbol_is_global_definition(symbol) || (earlier && earlier->binding != STB_WEAK))
        return;
    set_bits(symbols, symbol->name, GLOBAL_INSIDE);
    index_put(&symbols->by_name, hash_text(0, symbol->name), symbols->definition_count);
    *APPEND(symbols->definitions, symbols->definition_count) = symbol;
}

static void record_inputs(LinkSymbols *symbols) {
    EACH_INPUT (input, &symbols->resolution->inputs) {
        EACH_SYMBOL (symbol, &input->image) {
            if (input->in_lto)
                record_lto_symbol(symbols, symbol);
            else if (symbol->binding != STB_LOCAL)
                set_bits(symbols, symbol->name, symbol->undefined ? USED_OUTSIDE : DEFINED_OUTSIDE);
        }
    }
}

// GCC makes an inline function's symbol strong, and honecc makes an interposable symbol weak. If an
// object outside LTO has a copy of an inline function too, LTO's copy must be weak, or the two
// would clash.
static void restore_bindings(const LinkSymbols *symbols, const Image *image, Buffer *bytes) {
    const Resolution *resolution = symbols->resolution;
    EACH_SYMBOL (symbol, image) {
        const ImageSymbol *original = definition_of(symbols, symbol->name);
        if (!original || !symbol_is_global_definition(symbol) || !symbol->home)
            continue;
        const ImageSymbol *export = resolution_export(resolution, symbol->name);
        bool clashes =
            bits_of(symbols, symbol->name) & DEFINED_OUTSIDE && symbol_is_vague(original);
        unsigned binding = clashes ? STB_WEAK : original->binding;
        unsigned visibility = original->visibility;
        if (export)
            visibility = export->visibility;
        else if (resolution->library)
            visibility = STV_HIDDEN;
        patch_symbol(image, symbol, binding, visibility, bytes);
    }
}

// An inline function that was inlined everywhere may vanish, unless an input outside LTO uses it or
// a library exports it.
static bool is_lost(const LinkSymbols *symbols, const char *name) {
    int bits = bits_of(symbols, name);
    if (bits & (DEFINED_BY_LTO | DEFINED_OUTSIDE))
        return false;
    return !symbol_is_vague(definition_of(symbols, name)) || bits & USED_OUTSIDE ||
           (symbols->resolution->library && resolution_export(symbols->resolution, name));
}

static void exclude_for_lost(const LinkSymbols *symbols, const char *name, bool *valid) {
    char *reason = text_format("LTO would lose its symbol %.200s", name);
    if (resolution_exclude_definers(symbols->resolution, name, reason))
        *valid = false;
    free(reason);
}

// Assembly may use a symbol, or define one, that the optimiser knows nothing of.
static void check_symbols(LinkSymbols *symbols, const Image *images, int count,
                          const Strings *visible, bool *valid) {
    for (int i = 0; i < count; i++)
        EACH_SYMBOL (symbol, &images[i])
            if (symbol_is_global_definition(symbol))
                set_bits(symbols, symbol->name, DEFINED_BY_LTO);
    for (int i = 0; i < visible->count; i++)
        if (is_lost(symbols, visible->items[i]))
            exclude_for_lost(symbols, visible->items[i], valid);
    for (int i = 0; i < count; i++) {
        EACH_SYMBOL (symbol, &images[i]) {
            int bits = bits_of(symbols, symbol->name);
            bool is_import = bits & USED_INSIDE && !(bits & GLOBAL_INSIDE);
            if (symbol->undefined && bits & DEFINED_INSIDE && !is_import &&
                !(bits & (DEFINED_BY_LTO | DEFINED_OUTSIDE)))
                exclude_for_lost(symbols, symbol->name, valid);
        }
    }
}

// A stub refers to every import of the inputs, even one that only dead code used. So the link needs
// the same libraries, and takes the same members with their constructors.
static bool keep_imports(const LinkSymbols *symbols, Strings *objects, Error *error) {
    Strings names = {0}, lines = {0};
    EACH_INPUT (input, &symbols->resolution->inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (input->in_lto && symbol->undefined && symbol->binding == STB_GLOBAL &&
                symbol->type != STT_TLS && symbol->visibility == STV_DEFAULT &&
                !(bits_of(symbols, symbol->name) & GLOBAL_INSIDE))
                strings_add(&names, symbol->name);
    strings_sort(&names);
    for (int i = 0; i < names.count; i++)
        if (stub_can_name(names.items[i]))
            strings_adopt(&lines, text_format(".globl %s", names.items[i]));
    bool kept = stub_assemble(symbols->resolution, &lines, objects, error);
    strings_release(&lines);
    strings_release(&names);
    return kept;
}

// Takes ownership of `path`, and adds it to `objects`.
static bool write_patched(const LinkSymbols *symbols, Initialisers *initialisers,
                          const Image *image, char *path, Strings *objects, Error *error) {
    Buffer bytes = {0};
    buffer_append(&bytes, image->file.data, image->file.size);
    restore_bindings(symbols, image, &bytes);
    initialisers_detach(initialisers, image, &bytes);
    bool written = file_write(path, bytes.data, bytes.size, error);
    strings_adopt(objects, path);
    buffer_release(&bytes);
    return written;
}

// LTO's objects take the place of the first input that went into LTO.
static bool adapt_objects(LinkSymbols *symbols, const Strings *compiled, const char *scratch,
                          Replacement *replacement, bool *valid, Error *error) {
    const Resolution *resolution = symbols->resolution;
    int first = 0;
    while (!resolution->inputs.items[first].in_lto)
        first++;
    Strings *objects = &replacement->objects[first];
    Strings visible = {0};
    Image *images = memory_new((size_t)compiled->count, sizeof *images);
    Initialisers initialisers;
    initialisers_init(&initialisers, resolution);
    lto_list_visible(resolution, &visible);
    bool done = true;
    for (int i = 0; done && i < compiled->count; i++) {
        image_open(compiled->items[i], &images[i]);
        image_read_symbols(&images[i]);
        done = write_patched(symbols, &initialisers, &images[i],
                             text_format("%s/lto-%d.o", scratch, i), objects, error);
    }
    *valid = false;
    if (done)
        *valid = initialisers_check(&initialisers);
    check_symbols(symbols, images, compiled->count, &visible, valid);
    if (done && *valid)
        done = keep_imports(symbols, objects, error);
    if (done && *valid)
        done = initialisers_place(&initialisers, replacement->objects, error);
    for (int i = 0; i < compiled->count; i++)
        image_release(&images[i]);
    free(images);
    initialisers_release(&initialisers);
    strings_release(&visible);
    return done;
}

bool replacement_make(const Resolution *resolution, const char *scratch, Replacement *replacement,
                      bool *valid, Error *error) {
    *replacement =
        (Replacement){.objects = memory_new((size_t)resolution->inputs.count, sizeof(Strings)),
                      .count = resolution->inputs.count};
    *valid = true;
    if (!resolution_has_lto(resolution))
        return true;
    Strings compiled = {0};
    LinkSymbols symbols = {.resolution = resolution};
    record_inputs(&symbols);
    bool done = lto_compile(resolution, scratch, &compiled, error);
    if (done && resolution->task->result->succeeded)
        done = adapt_objects(&symbols, &compiled, scratch, replacement, valid, error);
    index_release(&symbols.names);
    index_release(&symbols.by_name);
    free((void *)symbols.definitions);
    strings_release(&compiled);
    return done;
}

void replacement_release(Replacement *replacement) {
    for (int i = 0; i < replacement->count; i++)
        strings_release(&replacement->objects[i]);
    free(replacement->objects);
}
