#include "optimise/optimisation.h"

#include "util/memory.h"

extern const Optimisation optimise_compiler, optimise_level, optimise_pgo, optimise_lto,
    optimise_no_passes, optimise_split, optimise_gcc_functions, optimise_isa, optimise_cspgo,
    optimise_no_plt, optimise_native, optimise_fast_math, optimise_rounding, optimise_sections,
    optimise_fold, optimise_cold, optimise_bare, optimise_inline_calls, optimise_flags,
    optimise_pipeline;
extern const Optimisation optimise_local_binding, optimise_allocator, optimise_static,
    optimise_huge_pages;

// This is the order of the flags on a command line, and of the knobs in the search's space.
// clang-format off
const Optimisation *const optimisations[] = {
    &optimise_compiler,
    &optimise_level,
    &optimise_pgo,
    &optimise_lto,
    &optimise_no_passes,
    &optimise_split,
    &optimise_gcc_functions,
    &optimise_isa,
    &optimise_cspgo,
    &optimise_no_plt,
    &optimise_native,
    &optimise_fast_math,
    &optimise_rounding,
    &optimise_sections,
    &optimise_fold,
    &optimise_cold,
    &optimise_bare,
    &optimise_inline_calls,
    &optimise_flags,
    &optimise_pipeline,
    &optimise_local_binding,
    &optimise_allocator,
    &optimise_static,
    &optimise_huge_pages,
    NULL,
};
// clang-format on

const KnobSpec *build_knob_at(int index) {
    for (const Optimisation *const *row = optimisations; *row; row++) {
        if (!(*row)->knob)
            continue;
        if (index == 0)
            return (*row)->knob;
        index--;
    }
    return NULL;
}

const Optimisation *optimisation_of(const char *knob) {
    for (const Optimisation *const *row = optimisations; *row; row++) {
        const char *name = (*row)->knob ? (*row)->knob->name : (*row)->compiler_knob;
        if (text_equal(name, knob))
            return *row;
    }
    return NULL;
}

FactWaiver **optimisation_waivers(const Strings *knobs) {
    FactWaiver **waivers = (FactWaiver **)memory_new((size_t)knobs->count + 1, sizeof *waivers);
    int count = 0;
    for (int i = 0; i < knobs->count; i++) {
        const Optimisation *optimisation = optimisation_of(knobs->items[i]);
        if (optimisation && optimisation->may_change)
            waivers[count++] = optimisation->may_change;
    }
    return waivers;
}

bool optimisation_applies(const Optimisation *optimisation, unsigned conditions) {
    if (optimisation->requires & ~conditions)
        return false;
    if (optimisation->requires_any && !(optimisation->requires_any & conditions))
        return false;
    return !(optimisation->excludes & conditions);
}
