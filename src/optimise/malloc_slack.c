// Raises glibc's trim threshold, so that a heap which shrinks and grows by a few megabytes keeps
// its pages.
#include "optimise/heap.h"

#include <stdio.h>
#include <stdlib.h>

static const KnobSpec knob = {
    .name = "malloc-slack",
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 6,
    .values = VALUES("4M", "16M"),
    .about = "keep that much free memory at the top of the heap",
    .effects = KNOB_EFFECT_MEMORY,
};

// Slack helps only a program that touches memory again after it has returned it.
static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return heap_is_available(facts) && facts->faulted_bytes > 2 * facts->peak_bytes;
}

static char *change_link(const OwnLink *link, const char *value, LinkAddition *addition) {
    char macro[32];
    snprintf(macro, sizeof macro, "-DSLACK=%lu", strtoul(value, NULL, 10) << 20U);
    return heap_add(link, macro, addition);
}

const Optimisation optimise_malloc_slack = {
    .knob = &knob,
    .excludes = WITH_ALLOCATOR,
    .lowers = LOWERS_KERNEL,

    .is_available = is_available,
    .change_link = change_link,
};
