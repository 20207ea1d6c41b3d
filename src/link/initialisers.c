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
        *APPEND(initialisers->items, initialisers->count) =
            (Initialiser){input, section->name, text_copy(names.items[i])};
    strings_release(&names);
}

void initialisers_init(Initialisers *initialisers, const Resolution *resolution) {
    *initialisers = (Initialisers){resolution};
    EACH_INPUT (input, &resolution->inputs)
        EACH_SECTION (section, &input->image)
            if (input->in_lto && constructors_are_in(section))
                add_section(initialisers, input, section);
}

void initialisers_release(Initialisers *initialisers) {
    for (int i = 0; i < initialisers->count; i++)
        free(initialisers->items[i].name);
    free(initialisers->items);
    strings_release(&initialisers->strangers);
}

// Clang keeps the order of functions that share a name. Gives -1 for a stranger.
static int find(Initialisers *initialisers, const ElfSection *section,
                const ImageSymbol *function) {
    bool renames = initialisers->resolution->task->plan->program != NULL;
    char *name = symbol_stem(function->name);
    int found = -1;
    for (int i = 0; found < 0 && function->home && i < initialisers->count; i++) {
        const Initialiser *own = &initialisers->items[i];
        bool same_name =
            text_equal(own->name, name) ||
            (renames && constructor_is_generated(own->name) && constructor_is_generated(name));
        if (!own->found && same_name && constructors_run_together(own->section, section->name))
            found = i;
    }
    if (found >= 0)
        initialisers->items[found].found = true;
    else
        strings_add(&initialisers->strangers, name);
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
            int own = find(initialisers, section, &functions[i]);
            if (own < 0)
                continue;
            *APPEND(aliased, aliased_count) = functions[i];
            strings_adopt(&aliases, text_format(ALIAS, own));
        }
        patch_empty_section(image, section, bytes);
        free(functions);
    }
    patch_add_aliases(image, aliased, &aliases, bytes);
    strings_release(&aliases);
    free(aliased);
}

// A stranger is a constructor that the user's compile has run at compile time. Clang's name for it
// ends in the source's.
static void blame_stranger(const Resolution *resolution, const char *name) {
    bool blamed = false;
    for (int any = 0; !blamed && any < 2; any++) {
        EACH_INPUT (input, &resolution->inputs) {
            const char *source = input->in_lto ? input->trailer.source : NULL;
            if (!source || !(any || text_ends(name, path_base(source))))
                continue;
            resolution_exclude(resolution, input, "LTO would add the constructor %.200s", name);
            blamed = true;
        }
    }
}

bool initialisers_check(const Initialisers *initialisers) {
    bool complete = true;
    for (int i = 0; i < initialisers->count; i++) {
        const Initialiser *own = &initialisers->items[i];
        if (!own->found)
            resolution_exclude(initialisers->resolution, own->input,
                               "LTO would lose its constructor %.200s", own->name);
        complete &= own->found;
    }
    for (int i = 0; complete && i < initialisers->strangers.count; i++)
        blame_stranger(initialisers->resolution, initialisers->strangers.items[i]);
    return complete && !initialisers->strangers.count;
}

static bool has_own_between(const LinkInput *first, const LinkInput *last) {
    for (const LinkInput *input = first; input < last; input++)
        EACH_SECTION (section, &input->image)
            if (!input->in_lto && constructors_are_in(section))
                return true;
    return false;
}

static void add_entry(const Initialiser *own, int number, Strings *lines) {
    size_t word = image_word(&own->input->image);
    strings_adopt(lines, text_format(".pushsection %s, \\\"aw\\\"", own->section));
    strings_adopt(lines, text_format(".balign %zu", word));
    strings_adopt(lines, text_format(".%zubyte " ALIAS, word, number));
    strings_add(lines, ".popsection");
}

// One stub serves until an input outside LTO has its turn.
bool initialisers_place(const Initialisers *initialisers, Strings *objects, Error *error) {
    const Resolution *resolution = initialisers->resolution;
    Strings lines = {0};
    bool placed = true;
    for (int i = 0; placed && i < initialisers->count; i++) {
        const Initialiser *own = &initialisers->items[i];
        add_entry(own, i, &lines);
        if (i + 1 < initialisers->count && !has_own_between(own->input, own[1].input))
            continue;
        placed = stub_assemble(resolution, &lines, &objects[own->input - resolution->inputs.items],
                               error);
        strings_release(&lines);
    }
    strings_release(&lines);
    return placed;
}
