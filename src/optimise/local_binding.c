// Binds the calls inside a shared library to the library's own functions, so that they need no PLT
// and can be inlined. A program can then no longer replace such a function for the library.
#include "optimise/optimisation.h"

// `link` acts only from the link on. `all` also tells each compile, and so needs a profile that
// was taken with it.
static const KnobSpec knob = {
    .name = KNOB_LOCAL_BINDING,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 8,
    .values = VALUES("link", "all"),
    .about = "bind a shared library's calls to its own functions",
    .effects = KNOB_EFFECT_BINDING | KNOB_EFFECT_CALLS,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->links_library;
}

static void plan_compile(const PlanScope *scope) {
    if (!scope->call->pic || !text_equal(scope_value(scope, knob.name), "all"))
        return;
    scope->plan->binds_locally = true;
    strings_add(&scope->plan->arguments.flags, "-fno-semantic-interposition");
}

static void plan_link(const PlanScope *scope) {
    scope->plan->binds_locally = scope_value(scope, knob.name) != NULL;
}

// Variables stay interposable, since a program may hold the one copy of each.
static char *change_link(const OwnLink *link, const char *value, LinkAddition *addition) {
    (void)link, (void)value;
    strings_add(&addition->last, "-Wl,-Bsymbolic-functions");
    return NULL;
}

const Optimisation optimise_local_binding = {
    .knob = &knob,
    .allowance = "local-binding",
    .needs = "a shared library that the workload uses",
    .is_available = is_available,
    .plan_compile = plan_compile,
    .plan_link = plan_link,
    .change_link = change_link,
    .changes_libraries = true,
};
