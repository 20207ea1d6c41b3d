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
        // A compiler may call a built-in function where the source has no call, and every object
        // would then get LTO's copy.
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
    if (text_among(name, LIST("__wrap_*", "__real_*")))
        name += strlen("__wrap_");
    if (strings_find(&resolution->options.wrapped, name) < 0)
        return;
    if (!symbol->undefined || symbol_is_builtin(name))
        resolution_exclude(resolution, input, "the link has --wrap=%.200s", name);
}

// The names that can keep an input out of LTO.
typedef struct {
    Index interposable; // what a program may define in place of the library that is linked
    Index rewritten;    // C library functions that the project defines itself
} SpecialNames;

static bool has_flag(const LinkInput *input, const char *flag) {
    return strings_find(&input->trailer.flags, flag) >= 0;
}

// Only honecc's own LTO keeps clang from inlining a function that a library exports.
// -fno-semantic-interposition binds the calls within one file, and LTO joins all files into one.
static void check_symbols(const Resolution *resolution, LinkInput *input,
                          const SpecialNames *names) {
    const Plan *plan = resolution->task->plan;
    bool binds_locally = (plan->compiler_kind == COMPILER_CLANG && !plan->whole) ||
                         has_flag(input, "-fno-semantic-interposition");
    bool uses_builtins = !has_flag(input, "-fno-builtin") && !has_flag(input, "-ffreestanding");
    EACH_SYMBOL (symbol, &input->image) {
        Hash name = hash_text(0, symbol->name);
        if (symbol->binding == STB_LOCAL)
            continue;
        check_wrapping(resolution, input, symbol);
        if (!symbol->undefined && strings_find(&resolution->options.assigned, symbol->name) >= 0)
            resolution_exclude(resolution, input, "the link gives %.200s a value", symbol->name);
        if (binds_locally && !symbol->undefined && index_get(&names->interposable, name) >= 0)
            resolution_exclude(resolution, input, "a program may define its own %.200s",
                               symbol->name);
        if (uses_builtins && index_get(&names->rewritten, name) >= 0)
            resolution_exclude(resolution, input, "it calls the project's own %.200s",
                               symbol->name);
    }
}

static void collect_special_names(const Resolution *resolution, SpecialNames *names) {
    for (int i = 0; i < resolution->interposable.count; i++)
        index_put(&names->interposable, hash_text(0, resolution->interposable.items[i]), 0);
    EACH_INPUT (input, &resolution->inputs) {
        bool is_libc = input->member && text_equal(path_base(input->path), "libc.a");
        EACH_SYMBOL (symbol, &input->image)
            if (input->argument && !is_libc && symbol_is_global_definition(symbol) &&
                symbol_is_rewritten(symbol->name))
                index_put(&names->rewritten, hash_text(0, symbol->name), 0);
    }
}

// Constructors are put back in order by their names. GCC emits functions in an order of its own, so
// under GCC each name must be unique, and must be the one in the user's object.
static bool may_lose_order(const Plan *plan, const char *constructor, const Index *seen) {
    if (plan->compiler_kind != COMPILER_GCC)
        return !plan->runs_passes;
    bool renamed = plan->program && constructor_is_generated(constructor);
    return renamed || index_get(seen, hash_text(0, constructor)) >= 0;
}

static void check_constructors(const Resolution *resolution, LinkInput *input, Index *seen) {
    Strings names = {0};
    constructors_list_all(&input->image, &names);
    for (int i = 0; input->in_lto && i < names.count; i++) {
        const char *name = names.items[i];
        if (may_lose_order(resolution->task->plan, name, seen))
            resolution_exclude(resolution, input, "its constructor %.200s could lose its turn",
                               name);
        index_put(seen, hash_text(0, name), 0);
    }
    strings_release(&names);
}

static void check_placement(const Resolution *resolution, LinkInput *input) {
    const Plan *plan = resolution->task->plan;
    const char *member = input->member ? input->member->name : NULL;
    const char *pattern =
        options_pattern_for(&resolution->options, input->path, member, &input->image);
    const char *lost = flags_lost_in_lld(&input->trailer.flags);
    if (!input->argument)
        resolution_exclude(resolution, input, "the link does not name it on its command line");
    if (pattern)
        resolution_exclude(resolution, input, "a linker script places it by %.200s", pattern);
    if (lost && plan->compiler_kind == COMPILER_CLANG && !plan->whole)
        resolution_exclude(resolution, input, "lld would compile it without %.200s", lost);
}

// Returns an input in LTO with the flags under which the most code was compiled, or NULL.
static const LinkInput *input_with_dominant_flags(const Resolution *resolution) {
    const LinkInput *dominant = NULL;
    Index kibibytes = {0};
    EACH_INPUT (input, &resolution->inputs) {
        if (!input->in_lto)
            continue;
        Hash key = flags_key(&input->trailer.flags);
        // A new key reads as -1, so adding 2 makes even the smallest object count.
        int size = index_get(&kibibytes, key) + 2 + (int)(object_code_size(&input->image) >> 10);
        index_put(&kibibytes, key, size);
        if (!dominant || size > index_get(&kibibytes, flags_key(&dominant->trailer.flags)))
            dominant = input;
    }
    index_release(&kibibytes);
    return dominant;
}

static bool has_inline_functions(const Image *image) {
    EACH_SYMBOL (symbol, image)
        if (symbol->type == STT_FUNC && symbol_is_vague(symbol) && text_starts(symbol->name, "_Z"))
            return true;
    return false;
}

// A copy of an inline function that needs more instruction sets must not replace the usual copy.
static bool flags_conflict(const LinkInput *input, const LinkInput *dominant) {
    const Strings *flags = &input->trailer.flags, *wanted = &dominant->trailer.flags;
    if (flags_key(flags) != flags_key(wanted))
        return true;
    return flags_instructions(flags) != flags_instructions(wanted) &&
           has_inline_functions(&input->image);
}

static void check_flags(const Resolution *resolution) {
    const LinkInput *dominant = input_with_dominant_flags(resolution);
    if (!dominant)
        return;
    EACH_INPUT (input, &resolution->inputs)
        if (flags_conflict(input, dominant))
            resolution_exclude(resolution, input,
                               "its flags for the code generator differ from those of %.200s",
                               dominant->trailer.source);
}

void eligibility_decide(Resolution *resolution) {
    const Plan *plan = resolution->task->plan;
    SpecialNames names = {0};
    Index constructors = {0};
    collect_special_names(resolution, &names);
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
// equivalent. Any other conflict is decided by the order of the inputs, which LTO does not keep.
static bool may_lose(const ImageSymbol *symbol, const ImageSymbol *other) {
    if (symbol_is_vague(symbol))
        return !symbol_is_vague(other);
    bool is_strong = symbol->binding == STB_GLOBAL && symbol->home;
    return !is_strong || (other->binding == STB_GLOBAL && other->home);
}

// The global definitions of the inputs outside LTO.
typedef struct {
    const ImageSymbol **items;
    int count;
    Index by_name;
} OutsideDefinitions;

static const ImageSymbol *find_outside(const OutsideDefinitions *outside, const char *name) {
    int at = index_get(&outside->by_name, hash_text(0, name));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the index holds only valid positions
    return at < 0 ? NULL : outside->items[at];
}

// Of several definitions of one name, the first strong one counts.
static void collect_outside(const Resolution *resolution, OutsideDefinitions *outside) {
    EACH_INPUT (input, &resolution->inputs) {
        EACH_SYMBOL (symbol, &input->image) {
            if (input->in_lto || !symbol_is_global_definition(symbol))
                continue;
            const ImageSymbol *earlier = find_outside(outside, symbol->name);
            if (earlier && earlier->binding == STB_GLOBAL)
                continue;
            index_put(&outside->by_name, hash_text(0, symbol->name), outside->count);
            *APPEND(outside->items, outside->count) = symbol;
        }
    }
}

// Returns whether any input was excluded.
static bool exclude_conflicting(const Resolution *resolution) {
    OutsideDefinitions outside = {0};
    collect_outside(resolution, &outside);
    bool excluded = false;
    EACH_INPUT (input, &resolution->inputs) {
        EACH_SYMBOL (symbol, &input->image) {
            if (!input->in_lto || !symbol_is_global_definition(symbol))
                continue;
            const ImageSymbol *other = find_outside(&outside, symbol->name);
            if (!other || !may_lose(symbol, other))
                continue;
            resolution_exclude(resolution, input, "an object outside LTO defines %.200s too",
                               symbol->name);
            excluded = true;
        }
    }
    index_release(&outside.by_name);
    free((void *)outside.items);
    return excluded;
}

void eligibility_settle(Resolution *resolution) {
    while (exclude_conflicting(resolution)) {
    }
}
