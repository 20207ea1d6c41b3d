// Links a program with another allocator than glibc's. A library never gets one, since it would
// force the allocator on its users.
#include "optimise/optimisation.h"

#include "elf/linked.h"

typedef struct {
    const char *value, *library;
    const char *settings; // a file of src/runtime/, or NULL
} Allocator;

static const Allocator allocators[] = {
    {"jemalloc-huge", "libjemalloc.so.2", "jemalloc_huge.c"},
    {"jemalloc", "libjemalloc.so.2"},
    {"tcmalloc", "libtcmalloc_minimal.so.4"},
    {"mimalloc", "libmimalloc.so.2"},
};

static const KnobSpec knob = {
    .name = "allocator",
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 9,
    .values = VALUES("jemalloc-huge", "tcmalloc", "mimalloc", "jemalloc"),
    .about = "take malloc and new from that library",
    .effects = KNOB_EFFECT_MEMORY | KNOB_EFFECT_BINDING,
};

static const Allocator *allocator_named(const char *value) {
    int i = 0;
    while (!text_equal(allocators[i].value, value))
        i++;
    return &allocators[i];
}

static bool is_available(const ProjectFacts *facts, const char *value) {
    if (!facts->links_program)
        return false;
    return compiler_finds_library(facts->sample->arguments.items[0],
                                  allocator_named(value)->library);
}

static char *refusal_reason(const OwnLink *link) {
    const char *needed = facts_value(link->facts, FACT_NEEDED, "");
    if (!needed || !*needed)
        return text_copy("it is linked statically");
    const char *symbol = own_link_uses(
        link, LIST("mallinfo*", "malloc_info", "mtrace", "__libc_malloc", "__libc_free", "brk"));
    if (symbol)
        return text_format("it relies on glibc's allocator, with %.200s", symbol);
    symbol = own_link_defines(link, LIST("malloc_conf"));
    if (symbol)
        return text_format("it defines %s itself", symbol);
    return own_link_other_allocator(link);
}

// The dynamic linker takes malloc from the first library that has it.
static char *change_link(const OwnLink *link, const char *value, LinkAddition *addition) {
    char *reason = refusal_reason(link);
    if (reason)
        return reason;
    const Allocator *allocator = allocator_named(value);
    strings_add(&addition->first, "-Wl,--push-state,--no-as-needed");
    strings_adopt(&addition->first, text_format("-l:%s", allocator->library));
    strings_add(&addition->first, "-Wl,--pop-state");
    addition->source = allocator->settings;
    return NULL;
}

static bool may_change(const Fact *fact) {
    if (text_equal(fact->topic, FACT_EXPORT))
        return text_equal(fact->subject, "malloc_conf");
    return text_equal(fact->topic, FACT_IMPORT) || text_equal(fact->topic, FACT_NEEDED);
}

const Optimisation optimise_allocator = {
    .knob = &knob,
    .provides = WITH_ALLOCATOR,
    .lowers = LOWERS_KERNEL | LOWERS_ALLOCATOR,

    .allowance = "allocator",
    .needs = "a program to link, and libjemalloc2, libtcmalloc-minimal4 or libmimalloc2.0",
    .is_available = is_available,
    .change_link = change_link,
    .may_change = may_change,
};
