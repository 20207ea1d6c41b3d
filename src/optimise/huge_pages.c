// Puts a program's heap on transparent huge pages, which saves page faults and misses of the TLB.
#include "optimise/heap.h"

#include <stdio.h>

// Each value includes the ones before it. A large block from calloc is often used only in places,
// and would then take far more memory.
static const char *const levels[] = {"heap", "blocks", "all", NULL};

static const KnobSpec knob = {
    .name = "huge-pages",
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 9,
    .values = VALUES("blocks", "all", "heap"),
    .about = "put the heap on huge pages",
    .effects = KNOB_EFFECT_MEMORY,
};

// A smaller program has no block that fills a huge page.
static const double least_peak_bytes = 4 << 20;

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return heap_is_available(facts) && facts->peak_bytes >= least_peak_bytes;
}

static char *change_link(const OwnLink *link, const char *value, LinkAddition *addition) {
    int level = 0;
    while (!text_equal(levels[level], value))
        level++;
    char macro[32];
    snprintf(macro, sizeof macro, "-DHUGE_LEVEL=%d", level + 1);
    return heap_add(link, macro, addition);
}

const Optimisation optimise_huge_pages = {
    .knob = &knob,
    .excludes = WITH_ALLOCATOR,
    .lowers = LOWERS_KERNEL | LOWERS_ALLOCATOR,

    .is_available = is_available,
    .change_link = change_link,
};
