#include "tune/reasons.h"

#include "tune/site_choices.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// A reason holds for its decisions if the feature is within the bounds. The text has the feature's
// value between its two halves, in percent if the second half starts with that sign.
typedef struct {
    const char *const *decisions; // patterns for text_among
    SiteFeature feature;
    double least, most;
    const char *before, *after;
} Reason;

// clang-format off
static const Reason reasons[] = {
    {LIST("loop.width=1"), FEATURE_TRIPS, 1, 24, "this loop runs ", " times on average, so it is not vectorised"},
    {LIST("loop.unroll=1", "loop.interleave=1"), FEATURE_TRIPS, 1, 24, "this loop runs ", " times on average, so it is not unrolled"},
    {LIST("loop.unroll=2", "loop.unroll=4", "loop.unroll=8"), FEATURE_TRIPS, 16, INFINITY, "this loop runs ", " times on average, so copies of its body save branches"},
    {LIST("loop.prefetch=*"), FEATURE_SMALL_CACHE_MISSES, 0.03, 1, "", "% of this loop's loads miss a simulated cache of 32 KiB"},
    {LIST("vectorize-loops=false"), FEATURE_TRIPS, 1.5, 24, "its inner loops run ", " times on average, so they are not vectorised"},
    {LIST("unroll-runtime=false", "unroll-max-count=2"), FEATURE_TRIPS, 1.5, 24, "its inner loops run ", " times on average, so they are unrolled less"},
    {LIST("isa=avx2"), FEATURE_VECTORS, 0.1, 1, "", "% of its instructions work on vectors, and AVX2's are twice as wide"},
    {LIST("x86-cmov-converter-force-all=true", "phi-node-folding-threshold=0"), FEATURE_SELECT_MISSES, 1e-4, 0.1, "a simulated predictor misses only ", "% of its conditional moves, so branches cost less"},
    {LIST("x86-cmov-converter=false", "x86-early-ifcvt=true", "phi-node-folding-threshold=8", "phi-node-folding-threshold=20"), FEATURE_BRANCH_MISSES, 0.08, 1, "a simulated predictor misses ", "% of its branches, so conditional moves cost less"},
    {LIST("tail-dup-pred-size=*", "enable-tail-merge=false"), FEATURE_JUMPS, 0.01, 1, "", "% of its instructions are indirect jumps, which are predicted better where each has its own copy"},
};
// clang-format on

char *reason_for(const char *decision, const SiteFeatures *features) {
    for (const Reason *reason = reasons; reason < reasons + COUNT(reasons); reason++) {
        double value = features->values[reason->feature];
        if (!text_among(decision, reason->decisions) || value < reason->least ||
            value > reason->most)
            continue;
        if (*reason->after == '%')
            value *= 100;
        return text_format("%s%.*f%s", reason->before, value < 2 ? 1 : 0, value, reason->after);
    }
    return NULL;
}

void reasons_add(const BuildSpace *build_space, const Point *point, Recipe *recipe) {
    for (int i = 0; i < point->count && i < recipe->decision_count; i++) {
        const ProfiledSite *site = site_choices_site(build_space, point->choices[i].knob);
        if (!site)
            continue;
        char *decision = site_choices_decision(build_space, point->choices[i]);
        recipe->decisions[i].reason = reason_for(decision, &site->features);
        free(decision);
    }
}
