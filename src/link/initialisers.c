#include "link/initialisers.h"

#include "elf/constructors.h"
#include "elf/patch.h"
#include "elf/symbols.h"
#include "link/stub.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

#define ALIAS "honecc.initialiser.%d"

static void add_section(Initialisers *initialisers, LinkInput *input, const ElfSection *section) {
    Strings names = {0};
    constructors_list(&input->image, section, &names);
    for (int i = 0; i < names.count; i++)
        *APPEND(initialisers->items, initialisers->count) = (Initialiser){
            .input = input, .section = section->name, .name = text_copy(names.items[i])};
    strings_release(&names);
}

void initialisers_init(Initialisers *initialisers, const Resolution *resolution) {
    *initialisers = (Initialisers){.resolution = resolution};
    EACH_INPUT (input, &resolution->inputs)
        EACH_SECTION (section, &input->image)
            if (input->in_lto && constructors_are_in(section))
                add_section(initialisers, input, section);
}

void initialisers_release(Initialisers *initialisers) {
    for (int i = 0; i < initialisers->count; i++)
        free(initialisers->items[i].name);
    free(initialisers->items);
    strings_release(&initialisers->unexpected);
}

// Marks the initialiser that `function` implements as found, and returns its index; or records the
// function as unexpected, and returns -1. The first match is right, because clang keeps the order
// of functions that share a name.
static int match_initialiser(Initialisers *initialisers, const ElfSection *section,
                             const ImageSymbol *function) {
    bool renames = initialisers->resolution->task->plan->program != NULL;
    char *name = symbol_stem(function->name);
    int found = -1;
    for (int i = 0; found < 0 && function->home && i < initialisers->count; i++) {
        const Initialiser *initialiser = &initialisers->items[i];
        bool same_name = text_equal(initialiser->name, name) ||
                         (renames && constructor_is_generated(initialiser->name) &&
                          constructor_is_generated(name));
        if (!initialiser->found && same_name &&
            constructors_run_together(initialiser->section, section->name))
            found = i;
    }
    if (found >= 0)
        initialisers->items[found].found = true;
    else
        strings_add(&initialisers->unexpected, name);
    free(name);
    return found;
}

void initialisers_detach(Initialisers *initialisers, const Image *image, Buffer *bytes) {
    ImageSymbol *aliased = NULL;
    int aliased_count = 0;
    Strings aliases = {0};
    EACH_SECTION (section, image) {
        if (!constructors_are_in(section))
            continue;
        int count;
        ImageSymbol *functions = constructors_find(image, section, &count);
        for (int i = 0; i < count; i++) {
            int index = match_initialiser(initialisers, section, &functions[i]);
            if (index < 0)
                continue;
            *APPEND(aliased, aliased_count) = functions[i];
            strings_adopt(&aliases, text_format(ALIAS, index));
        }
        patch_empty_section(image, section, bytes);
        free(functions);
    }
    patch_add_aliases(image, aliased, &aliases, bytes);
    strings_release(&aliases);
    free(aliased);
}

// With `by_name`, only an input whose source's name ends `constructor` is excluded. Returns whether
// any input was.
static bool exclude_for_constructor(const Resolution *resolution, const char *constructor,
                                    bool by_name) {
    bool excluded = false;
    EACH_INPUT (input, &resolution->inputs) {
        if (!input->in_lto || !input->trailer.source)
            continue;
        if (by_name && !text_ends(constructor, path_base(input->trailer.source)))
            continue;
        resolution_exclude(resolution, input, "LTO would add the constructor %.200s", constructor);
        excluded = true;
    }
    return excluded;
}

// An unexpected constructor is one that the user's compile has evaluated at compile time. Clang's
// name for it ends in the source's name. If no source fits, every input is excluded.
static void exclude_for_unexpected(const Resolution *resolution, const char *constructor) {
    if (!exclude_for_constructor(resolution, constructor, true))
        exclude_for_constructor(resolution, constructor, false);
}

bool initialisers_check(const Initialisers *initialisers) {
    bool complete = true;
    for (int i = 0; i < initialisers->count; i++) {
        const Initialiser *initialiser = &initialisers->items[i];
        if (initialiser->found)
            continue;
        resolution_exclude(initialisers->resolution, initialiser->input,
                           "LTO would lose its constructor %.200s", initialiser->name);
        complete = false;
    }
    if (!complete)
        return false;
    for (int i = 0; i < initialisers->unexpected.count; i++)
        exclude_for_unexpected(initialisers->resolution, initialisers->unexpected.items[i]);
    return initialisers->unexpected.count == 0;
}

static bool has_constructors_outside_lto(const LinkInput *first, const LinkInput *last) {
    for (const LinkInput *input = first; input < last; input++)
        EACH_SECTION (section, &input->image)
            if (!input->in_lto && constructors_are_in(section))
                return true;
    return false;
}

static void add_entry(const Initialiser *initialiser, int number, Strings *lines) {
    size_t word = image_word(&initialiser->input->image);
    strings_adopt(lines, text_format(".pushsection %s, \\\"aw\\\"", initialiser->section));
    strings_adopt(lines, text_format(".balign %zu", word));
    strings_adopt(lines, text_format(".%zubyte " ALIAS, word, number));
    strings_add(lines, ".popsection");
}

// Consecutive initialisers share one stub, unless an input outside LTO has constructors between
// them.
bool initialisers_place(const Initialisers *initialisers, Strings *objects, Error *error) {
    const Resolution *resolution = initialisers->resolution;
    Strings lines = {0};
    bool placed = true;
    for (int i = 0; placed && i < initialisers->count; i++) {
        const Initialiser *initialiser = &initialisers->items[i];
        add_entry(initialiser, i, &lines);
        if (i + 1 < initialisers->count &&
            !has_constructors_outside_lto(initialiser->input, initialiser[1].input))
            continue;
        Strings *at_input = &objects[initialiser->input - resolution->inputs.items];
        placed = stub_assemble(resolution, &lines, at_input, error);
        strings_release(&lines);
    }
    strings_release(&lines);
    return placed;
}
