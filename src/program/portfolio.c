#include "program/portfolio.h"

#include "base/memory.h"
#include "experience/proposers.h"

#include <string.h>

#define LEAN " sections=on fold=on"

static const double ample_builds = 40;

// A knob that the toolchain lacks, or the user does not allow, is left out. `hot:` stands for each
// hot file.
static const struct {
    unsigned aims; // that the request must have
    Family family;
    const char *decisions;
} builds[] = {
    // Cold files of another size move the hot code, which alone can cost more than the limit on
    // speed allows. Each alignment is another chance.
    {AIM_HASTE, FAMILY_CLANG, "bare=0.1"},
    {AIM_HASTE, FAMILY_GCC, "cold=0.5"},
    {AIM_HASTE, FAMILY_CLANG, "bare=0.1 hot:align-all-functions=6"},
    {AIM_HASTE, FAMILY_GCC, "cold=0.5 hot:falign-functions=64"},
    {AIM_HASTE, FAMILY_CLANG, "bare=0.1 hot:align-all-nofallthru-blocks=5"},
    {AIM_HASTE, FAMILY_GCC, "cold=0.5 hot:falign-jumps=32"},
    {AIM_HASTE, FAMILY_CLANG, "bare=0.1 hot:x86-branches-within-32B-boundaries=true"},
    {AIM_HASTE, FAMILY_CLANG, "bare=0.1 hot:align-all-nofallthru-blocks=4"},
    {AIM_HASTE, FAMILY_CLANG, "bare=0.5 cold=2"},
    {AIM_HASTE, FAMILY_CLANG, "cold=0.5"},
    {AIM_HASTE, FAMILY_CLANG, "cold=0.5 opt=1 hot:opt=3"},
    {AIM_HASTE, FAMILY_CLANG, "cold=2 opt=1 hot:opt=2"},
    {AIM_HASTE, FAMILY_CLANG, "cold=0.1 opt=2"},
    {AIM_HASTE, FAMILY_CLANG, "opt=1 fast-isel=true hot:opt=3 hot:fast-isel=false"},
    {AIM_HASTE, FAMILY_CLANG, "opt=1 hot:opt=3"},
    {AIM_HASTE, FAMILY_GCC, "opt=1 hot:opt=3"},
    {AIM_HASTE, FAMILY_CLANG,
     "opt=1 fast-isel=true optimize-regalloc=false hot:opt=3 hot:fast-isel=false "
     "hot:optimize-regalloc=true"},
    {AIM_HASTE, FAMILY_CLANG, "skim=on hot:skim=off"},
    {AIM_HASTE, FAMILY_CLANG, "skim=on"},
    {AIM_HASTE, FAMILY_CLANG, "opt=1"},
    {AIM_HASTE, FAMILY_GCC, "opt=1 hot:opt=2"},
    {AIM_HASTE, FAMILY_GCC, "opt=2"},

    {AIM_SPEED | AIM_SIZE, FAMILY_CLANG, "opt=3 pgo=on lto=whole" LEAN},
    {AIM_SPEED | AIM_SIZE, FAMILY_GCC, "opt=3 pgo=on lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, FAMILY_CLANG, "opt=z hot:opt=2 lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, FAMILY_GCC, "opt=s hot:opt=2 lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, FAMILY_CLANG, "opt=s lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, FAMILY_CLANG,
     "opt=3 pgo=on lto=whole unroll-loops=off inline-threshold=25" LEAN},

    {AIM_SIZE, FAMILY_CLANG, "opt=z lto=full" LEAN},
    {AIM_SIZE, FAMILY_CLANG, "opt=z lto=whole calls=on" LEAN},
    {AIM_SIZE, FAMILY_GCC, "opt=z lto=full" LEAN},
    {AIM_SIZE, FAMILY_CLANG, "opt=z lto=whole" LEAN},
    {AIM_SIZE, FAMILY_GCC, "opt=s lto=full" LEAN},
    {AIM_SIZE, FAMILY_CLANG, "opt=z" LEAN},
    {AIM_SIZE, FAMILY_GCC, "opt=z" LEAN},
    {AIM_SIZE, FAMILY_CLANG, "opt=z"},
    {AIM_SIZE, FAMILY_GCC, "opt=s"},

    {AIM_SPEED, FAMILY_CLANG, "opt=3 pgo=on lto=whole split=on"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3 pgo=on lto=whole"},
    {AIM_SPEED, FAMILY_GCC, "opt=3 pgo=on lto=full"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3 pgo=on lto=whole native=on fast-math=on"},
    {AIM_SPEED, FAMILY_GCC, "opt=3 pgo=on lto=full native=on fast-math=on"},
    {AIM_SPEED, FAMILY_CLANG,
     "opt=3 pgo=on lto=whole split=on inline-threshold=1000 hot-callsite-threshold=12000"},
    {AIM_SPEED, FAMILY_CLANG,
     "opt=3 pgo=on lto=whole split=on vectorize-loops=false vectorize-slp=false"},
    {AIM_SPEED, FAMILY_CLANG,
     "opt=3 pgo=on lto=whole split=on tail-dup-pred-size=1000 enable-tail-merge=false"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3 pgo=on"},
    {AIM_SPEED, FAMILY_GCC, "opt=3 pgo=on"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3 pgo=on lto=full"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3 lto=whole"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3 polly=on"},
    {AIM_SPEED, FAMILY_GCC, "opt=3 lto=full"},
    {AIM_SPEED, FAMILY_CLANG, "opt=3"},
    {AIM_SPEED, FAMILY_CLANG, "opt=2"},
    {AIM_SPEED, FAMILY_GCC, "opt=2"},
};

static void add_build(Choices *choices, Family family, const char *decisions) {
    const Heat *heat = choices->grounds.heat;
    Point *point = APPEND(choices->stock, choices->stock_count);
    Strings words = {0};
    strings_split(&words, decisions, " =");
    choices_set(choices, point, NULL, "compiler", family_name(family));
    choices_set(choices, point, NULL, "rounding", "on");
    for (int i = 0; i + 1 < words.count; i += 2) {
        const char *knob = words.items[i], *value = words.items[i + 1];
        choices_set(choices, point, NULL, knob,
                    text_equal(value, "whole") && !choices->grounds.survey->whole ? "full" : value);
        for (int k = 0; text_starts(knob, "hot:") && k < heat->count; k++)
            choices_set(choices, point, heat->files[k].name, knob + strlen("hot:"), value);
    }
    strings_release(&words);
}

static void add_precedents(Choices *choices) {
    const Recall *recall = choices->grounds.recall;
    if (!strategy_has(choices->grounds.factory->baseline->request->strategy, propose_nearest))
        return;
    for (int i = 0; i < MOST_NEAREST && recall->nearest[i]; i++)
        *APPEND(choices->stock, choices->stock_count) =
            precedent_point(recall->nearest[i], &choices->space);
}

void portfolio_add(Choices *choices) {
    const Factory *factory = choices->grounds.factory;
    const Request *request = factory->baseline->request;
    unsigned aims = request_aims(request);
    // Where only a few builds fit, they are better spent on finding out whether LTO is needed.
    bool few = aims == AIM_SPEED && request->budget < ample_builds *
                                                          factory_usual_seconds(factory) *
                                                          (1 - factory->unrun.share);
    for (int i = 0; i < COUNT(builds); i++) {
        if (!factory->offers[builds[i].family] || (builds[i].aims & aims) != builds[i].aims)
            continue;
        add_build(choices, builds[i].family, builds[i].decisions);
        if (choices->stock_count == 1 && !few)
            add_precedents(choices);
    }
}
