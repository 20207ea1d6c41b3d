#include "link/eligibility.h"

#include "elf/constructors.h"
#include "elf/object.h"
#include "elf/symbols.h"
#include "link/flags.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

char *eligibility_of_object(const Image *image) {
    const ElfSection *custom = object_custom_section(image, 0);
    const ElfSection *stack = image_section_named(image, ".note.GNU-stack");
    if (custom)
        return text_format("it has the section %.200s", custom->name);
    if (stack && stack->flags & SHF_EXECINSTR)
        return text_copy("it needs an executable stack");
    EACH_SYMBOL (symbol, image) {
        if (strchr(symbol->name, '@'))
            return text_format("it names the versioned symbol %.200s", symbol->name);
        // Every object gets LTO's copy of a function that is called where the source has no call.
        if (symbol_is_global_definition(symbol) && !symbol_is_vague(symbol) &&
            symbol_is_builtin(symbol->name))
            return text_format("it defines %.200s, which compilers know", symbol->name);
    }
    EACH_SECTION (section, image)
        if (constructors_are_in(section) && section->flags & SHF_GROUP)
            return text_copy("it shares a constructor with other files");
    return NULL;
}

// A call that is still undefined after LTO is wrapped as before, unless the optimiser has taken it
// for the C library's and removed it.
static void check_wrapping(const Resolution *resolution, LinkInput *input,
                           const ImageSymbol *symbol) {
    const char *name = symbol->name;
    name += text_among(name, LIST("__wrap_*", "__real_*")) ? strlen("__wrap_") : 0;
    if (strings_find(&resolution->options.wrapped, name) < 0)
        return;
    if (!symbol->undefined || symbol_is_builtin(name))
        resolution_exclude(resolution, input, "the link has --wrap=%.200s", name);
}

// The names that matter to check_symbols.
typedef struct {
    Index interposable;
    Index rewritten; // functions of the C library's that the project defines itself
} Names;

static bool has_flag(const LinkInput *input, const char *flag) {
    return strings_find(&input->trailer.flags, flag) >= 0;
}

// Only honecc's own LTO keeps clang from inlining a function that a library exports.
// -fno-semantic-interposition binds the calls within one file, and LTO makes one file of all.
static void check_symbols(const Resolution *resolution, LinkInput *input, const Names *names) {
    const Plan *plan = resolution->task->plan;
    bool binds = (plan->compiler_kind == COMPILER_CLANG && !plan->whole) ||
                 has_flag(input, "-fno-semantic-interposition");
    bool knows_library = !has_flag(input, "-fno-builtin") && !has_flag(input, "-ffreestanding");
    EACH_SYMBOL (symbol, &input->image) {
        Hash name = hash_text(0, symbol->name);
        if (symbol->binding == STB_LOCAL)
            continue;
        check_wrapping(resolution, input, symbol);
        if (!symbol->undefined && strings_find(&resolution->options.assigned, symbol->name) >= 0)
            resolution_exclude(resolution, input, "the link gives %.200s a value", symbol->name);
        if (binds && !symbol->undefined && index_get(&names->interposable, name) >= 0)
            resolution_exclude(resolution, input, "a program may define its own %.200s",
                               symbol->name);
        if (knows_library && index_get(&names->rewritten, name) >= 0)
            resolution_exclude(resolution, input, "it calls the project's own %.200s",
                               symbol->name);
    }
}

static void gather_names(const Resolution *resolution, Names *names) {
    for (int i = 0; i < resolution->interposable.count; i++)
        index_put(&names->interposable, hash_text(0, resolution->interposable.items[i]), 0);
    EACH_INPUT (input, &resolution->inputs) {
        bool is_library = input->member && text_equal(path_base(input->path), "libc.a");
        EACH_SYMBOL (symbol, &input->image)
            if (input->argument && !is_library && symbol_is_global_definition(symbol) &&
                symbol_is_rewritten(symbol->name))
                index_put(&names->rewritten, hash_text(0, symbol->name), 0);
    }
}

// Constructors are put back in order by their names. GCC emits functions in an order of its own, so
// it must have given the names, and each only once.
static void check_constructors(const Resolution *resolution, LinkInput *input, Index *seen) {
    const Plan *plan = resolution->task->plan;
    Strings names = {0};
    constructors_list_all(&input->image, &names);
    for (int i = 0; input->in_lto && i < names.count; i++) {
        Hash name = hash_text(0, names.items[i]);
        bool renamed = plan->program && constructor_is_generated(names.items[i]);
        if (plan->compiler_kind == COMPILER_GCC ? renamed || index_get(seen, name) >= 0
                                                : !plan->runs_passes)
            resolution_exclude(resolution, input, "its constructor %.200s could lose its turn",
                               names.items[i]);
        index_put(seen, name, 0);
    }
    strings_release(&names);
}

static void check_placement(const Resolution *resolution, LinkInput *input) {
    const Plan *plan = resolution->task->plan;
    const char *pattern =
        options_pattern_for(&resolution->options, input->path,
                            input->member ? input->member->name : NULL, &input->image);
    const char *lost = flags_lost_in_lld(&input->trailer.flags);
    if (!input->argument)
        resolution_exclude(resolution, input, "the link does not name it on its command line");
    if (pattern)
        resolution_exclude(resolution, input, "a linker script places it by %.200s", pattern);
    if (lost && plan->compiler_kind == COMPILER_CLANG && !plan->whole)
        resolution_exclude(resolution, input, "lld would compile it without %.200s", lost);
}

// The flags of the most code.
static const LinkInput *choose_flags(const Resolution *resolution) {
    const LinkInput *chosen = NULL;
    Index kibibytes = {0};
    EACH_INPUT (input, &resolution->inputs) {
        if (!input->in_lto)
            continue;
        Hash key = flags_key(&input->trailer.flags);
        int size = index_get(&kibibytes, key) + 2 + (int)(object_code_size(&input->image) >> 10);
        index_put(&kibibytes, key, size);
        if (!chosen || size > index_get(&kibibytes, flags_key(&chosen->trailer.flags)))
            chosen = input;
    }
    index_release(&kibibytes);
    return chosen;
}

static bool shares_functions(const Image *image) {
    EACH_SYMBOL (symbol, image)
        if (symbol->type == STT_FUNC && symbol_is_vague(symbol) && text_starts(symbol->name, "_Z"))
            return true;
    return false;
}

// A copy of an inline function that needs more instructions must not take the place of the usual
// one.
static void check_flags(const Resolution *resolution) {
    const LinkInput *chosen = choose_flags(resolution);
    EACH_INPUT (input, &resolution->inputs) {
        const Strings *flags = &input->trailer.flags;
        if (chosen && (flags_key(flags) != flags_key(&chosen->trailer.flags) ||
                       (flags_instructions(flags) != flags_instructions(&chosen->trailer.flags) &&
                        shares_functions(&input->image))))
            resolution_exclude(resolution, input,
                               "its flags for the code generator differ from those of %.200s",
                               chosen->trailer.source);
    }
}

void eligibility_decide(Resolution *resolution) {
    const Plan *plan = resolution->task->plan;
    Names names = {0};
    Index constructors = {0};
    gather_names(resolution, &names);
    EACH_INPUT (input, &resolution->inputs) {
        input->in_lto = input->trailer.source && input->trailer.kind == plan_lto_kind(plan);
        if (!input->in_lto)
            continue;
        check_placement(resolution, input);
        check_symbols(resolution, input, &names);
        check_constructors(resolution, input, &constructors);
    }
    check_flags(resolution);
    eligibility_settle(resolution);
    index_release(&names.interposable);
    index_release(&names.rewritten);
    index_release(&constructors);
}

// A strong definition wins over weak ones wherever it stands, and copies of an inline function are
// alike. Any other contest goes by the order of the inputs, which LTO does not keep.
static bool may_lose(const ImageSymbol *symbol, const ImageSymbol *rival) {
    if (symbol_is_vague(symbol))
        return !symbol_is_vague(rival);
    bool is_strong = symbol->binding == STB_GLOBAL && symbol->home;
    return !is_strong || (rival->binding == STB_GLOBAL && rival->home);
}

// NOLINTBEGIN(clang-analyzer-core.NullDereference): the index has only places of the array
static bool exclude_contested(const Resolution *resolution) {
    const ImageSymbol **rivals = NULL;
    int count = 0;
    Index by_name = {0};
    EACH_INPUT (input, &resolution->inputs) {
        EACH_SYMBOL (symbol, &input->image) {
            Hash name = hash_text(0, symbol->name);
            int known = index_get(&by_name, name);
            if (input->in_lto || !symbol_is_global_definition(symbol) ||
                (known >= 0 && rivals[known]->binding == STB_GLOBAL))
                continue;
            index_put(&by_name, name, count);
            *APPEND(rivals, count) = symbol;
        }
    }
    bool excluded = false;
    EACH_INPUT (input, &resolution->inputs) {
        EACH_SYMBOL (symbol, &input->image) {
            int rival = input->in_lto ? index_get(&by_name, hash_text(0, symbol->name)) : -1;
            if (rival < 0 || !symbol_is_global_definition(symbol) ||
                !may_lose(symbol, rivals[rival]))
                continue;
            resolution_exclude(resolution, input, "an object outside LTO defines %.200s too",
                               symbol->name);
            excluded = true;
        }
    }
    index_release(&by_name);
    free((void *)rivals);
    return excluded;
}
// NOLINTEND(clang-analyzer-core.NullDereference)

void eligibility_settle(Resolution *resolution) {
    while (exclude_contested(resolution)) {
    }
}
