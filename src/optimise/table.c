#include "optimise/optimisation.h"

extern const Optimisation optimise_compiler, optimise_level, optimise_pgo, optimise_lto,
    optimise_no_passes, optimise_split, optimise_gcc_functions, optimise_native, optimise_fast_math,
    optimise_rounding, optimise_sections, optimise_fold, optimise_cold, optimise_bare,
    optimise_inline_calls, optimise_flags, optimise_pipeline;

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

bool optimisation_applies(const Optimisation *optimisation, unsigned conditions) {
    if (optimisation->requires & ~conditions)
        return false;
    if (optimisation->requires_any && !(optimisation->requires_any & conditions))
        return false;
    return !(optimisation->excludes & conditions);
}
