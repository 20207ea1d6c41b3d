// Links a program statically, so that it starts sooner and calls its libraries directly.
#include "optimise/optimisation.h"

#include "elf/linked.h"

static const KnobSpec knob = {
    .name = "static",
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 7,
    .values = VALUES("on"),
    .about = "link the libraries into the program",
    .effects = KNOB_EFFECT_BINDING,
};

// glibc implements these by loading libraries, which a static program cannot do reliably.
static const char *const loaders[] = {"dlopen",     "dlmopen",      "dlsym",       "dlvsym",
                                      "dladdr*",    "iconv_open",   "getaddrinfo", "getnameinfo",
                                      "gethostby*", "getpw*",       "getgrent*",   "getgrnam*",
                                      "getgrgid*",  "getgrouplist", "getsp*",      "getservby*",
                                      "getproto*",  "initgroups",   NULL};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->links_program;
}

// A position-independent program stays so, and keeps its random addresses.
static char *change_link(const OwnLink *link, const char *value, LinkAddition *addition) {
    (void)value;
    const char *needed = facts_value(link->facts, FACT_NEEDED, "");
    if (!needed || !*needed)
        return NULL;
    const char *loader = own_link_uses(link, loaders);
    if (loader)
        return text_format("it calls %.200s, which loads libraries", loader);

    strings_add(&addition->last, link->output->type == ET_DYN ? "-static-pie" : "-static");
    return NULL;
}

// The libraries bring their own symbols, sections and constructors. Only the hardening must stay.
static bool may_change(const Fact *fact) {
    return !text_among(fact->topic, LIST(FACT_STACK, FACT_CONTROL_FLOW));
}

const Optimisation optimise_static = {
    .knob = &knob,
    .excludes = WITH_ALLOCATOR,
    .lowers = LOWERS_ALLOCATOR | LOWERS_LIBRARIES | LOWERS_KERNEL,

    .allowance = "static",
    .needs = "a program to link",
    .is_available = is_available,
    .change_link = change_link,
    .may_change = may_change,
};
