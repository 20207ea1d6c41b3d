#include "link/replacement.h"

#include "elf/patch.h"
#include "elf/symbols.h"
#include "link/initialisers.h"
#include "link/lto.h"
#include "link/stub.h"
#include "util/memory.h"

#include <stdlib.h>

// Bits: what is known of a name.
enum {
    DEFINED_INSIDE = 1 << 0, // by a chosen input, if only as a static
    GLOBAL_INSIDE = 1 << 1,
    DEFINED_OUTSIDE = 1 << 2,
    USED_OUTSIDE = 1 << 3,
    USED_INSIDE = 1 << 4,
    DEFINED_BY_LTO = 1 << 5,
};

typedef struct {
    const Resolution *resolution;
    Index names;
    Index by_name; // of the chosen inputs' definitions
    const ImageSymbol **definitions;
    int definition_count;
} Symbols;

static int known_of(const Symbols *symbols, const char *name) {
    int bits = index_get(&symbols->names, hash_text(0, name));
    return bits < 0 ? 0 : bits;
}

static void note(Symbols *symbols, const char *name, int bits) {
    index_put(&symbols->names, hash_text(0, name), known_of(symbols, name) | bits);
}

static const ImageSymbol *definition_of(const Symbols *symbols, const char *name) {
    int at = index_get(&symbols->by_name, hash_text(0, name));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the index has only its places
    return at < 0 ? NULL : symbols->definitions[at];
}

static void note_chosen(Symbols *symbols, const ImageSymbol *symbol) {
    note(symbols, symbol->name, symbol->undefined ? USED_INSIDE : DEFINED_INSIDE);
    const ImageSymbol *earlier = definition_of(symbols, symbol->name);
    if (!symbol_is_global_definition(symbol) || (earlier && earlier->binding != STB_WEAK))
        return;
    note(symbols, symbol->name, GLOBAL_INSIDE);
    index_put(&symbols->by_name, hash_text(0, symbol->name), symbols->definition_count);
    *APPEND(symbols->definitions, symbols->definition_count) = symbol;
}

static void note_inputs(Symbols *symbols) {
    EACH_INPUT (input, &symbols->resolution->inputs) {
        EACH_SYMBOL (symbol, &input->image) {
            if (input->in_lto)
                note_chosen(symbols, symbol);
            else if (symbol->binding != STB_LOCAL)
                note(symbols, symbol->name, symbol->undefined ? USED_OUTSIDE : DEFINED_OUTSIDE);
        }
    }
}

// GCC makes a strong symbol of an inline function's, and honecc a weak one of what can be
// interposed. Where an object outside LTO has a copy too, only a weak one does not clash with it.
static void restore_bindings(const Symbols *symbols, const Image *image, Buffer *bytes) {
    const Resolution *resolution = symbols->resolution;
    EACH_SYMBOL (symbol, image) {
        const ImageSymbol *own = definition_of(symbols, symbol->name);
        if (!own || !symbol_is_global_definition(symbol) || !symbol->home)
            continue;
        const ImageSymbol *export = resolution_export(resolution, symbol->name);
        bool clashes = known_of(symbols, symbol->name) & DEFINED_OUTSIDE && symbol_is_vague(own);
        unsigned visibility = resolution->library ? STV_HIDDEN : own->visibility;
        patch_symbol(image, symbol, clashes ? STB_WEAK : own->binding,
                     export ? export->visibility : visibility, bytes);
    }
}

// An inline function that was inlined everywhere is missed only by a library's exports.
static bool is_missed(const Symbols *symbols, const char *name) {
    int known = known_of(symbols, name);
    if (known & (DEFINED_BY_LTO | DEFINED_OUTSIDE))
        return false;
    return !symbol_is_vague(definition_of(symbols, name)) || known & USED_OUTSIDE ||
           (symbols->resolution->library && resolution_export(symbols->resolution, name));
}

static void blame(const Symbols *symbols, const char *name, bool *sound) {
    char *reason = text_format("LTO would lose its symbol %.200s", name);
    *sound &= !resolution_exclude_definers(symbols->resolution, name, reason);
    free(reason);
}

// Assembly may use a symbol, or define one, that the optimiser knows nothing of.
static void check_symbols(Symbols *symbols, const Image *images, int count, const Strings *visible,
                          bool *sound) {
    for (int i = 0; i < count; i++)
        EACH_SYMBOL (symbol, &images[i])
            if (symbol_is_global_definition(symbol))
                note(symbols, symbol->name, DEFINED_BY_LTO);
    for (int i = 0; i < visible->count; i++)
        if (is_missed(symbols, visible->items[i]))
            blame(symbols, visible->items[i], sound);
    for (int i = 0; i < count; i++) {
        EACH_SYMBOL (symbol, &images[i]) {
            int known = known_of(symbols, symbol->name);
            bool is_import = known & USED_INSIDE && !(known & GLOBAL_INSIDE);
            if (symbol->undefined && known & DEFINED_INSIDE && !is_import &&
                !(known & (DEFINED_BY_LTO | DEFINED_OUTSIDE)))
                blame(symbols, symbol->name, sound);
        }
    }
}

// What dead code used is still asked for, so that the same libraries are needed and the same
// members taken, with their constructors.
static bool keep_imports(const Symbols *symbols, Strings *objects, Error *error) {
    Strings names = {0}, lines = {0};
    EACH_INPUT (input, &symbols->resolution->inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (input->in_lto && symbol->undefined && symbol->binding == STB_GLOBAL &&
                symbol->type != STT_TLS && symbol->visibility == STV_DEFAULT &&
                !(known_of(symbols, symbol->name) & GLOBAL_INSIDE))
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

static bool write_patched(const Symbols *symbols, Initialisers *initialisers, const Image *image,
                          char *path, Strings *objects, Error *error) {
    Buffer bytes = {0};
    buffer_append(&bytes, image->file.data, image->file.size);
    restore_bindings(symbols, image, &bytes);
    initialisers_detach(initialisers, image, &bytes);
    bool written = file_write(path, bytes.data, bytes.size, error);
    strings_adopt(objects, path);
    buffer_release(&bytes);
    return written;
}

static bool adapt(Symbols *symbols, const Strings *compiled, const char *scratch,
                  Replacement *replacement, bool *sound, Error *error) {
    const Resolution *resolution = symbols->resolution;
    int first = 0;
    while (!resolution->inputs.items[first].in_lto)
        first++;
    Strings *objects = &replacement->objects[first], visible = {0};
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
    *sound = done && initialisers_check(&initialisers);
    check_symbols(symbols, images, compiled->count, &visible, sound);
    if (done && *sound)
        done = keep_imports(symbols, objects, error);
    if (done && *sound)
        done = initialisers_place(&initialisers, replacement->objects, error);
    for (int i = 0; i < compiled->count; i++)
        image_release(&images[i]);
    free(images);
    initialisers_release(&initialisers);
    strings_release(&visible);
    return done;
}

bool replacement_make(const Resolution *resolution, const char *scratch, Replacement *replacement,
                      bool *sound, Error *error) {
    *replacement = (Replacement){memory_new((size_t)resolution->inputs.count, sizeof(Strings)),
                                 resolution->inputs.count};
    *sound = true;
    if (!resolution_has_lto(resolution))
        return true;
    Strings compiled = {0};
    Symbols symbols = {resolution};
    note_inputs(&symbols);
    bool done = lto_compile(resolution, scratch, &compiled, error);
    if (done && resolution->task->result->succeeded)
        done = adapt(&symbols, &compiled, scratch, replacement, sound, error);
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
