#include "tune/presets.h"

#include "proposers/experience.h"
#include "proposers/strategies.h"
#include "util/memory.h"

#include <string.h>

#define LEAN " sections=on fold=on"

static const double ample_builds = 40;

// A knob that the toolchain lacks, or the user does not allow, is left out. `hot:` stands for each
// hot file.
static const struct {
    unsigned aims; // that the request must have
    CompilerKind compiler_kind;
    const char *decisions;
} builds[] = {
    // Cold files of another size move the hot code, which alone can cost more than the limit on
    // speed allows. Each alignment is another chance.
    {AIM_COMPILE_TIME, COMPILER_CLANG, "bare=0.1"},
    {AIM_COMPILE_TIME, COMPILER_GCC, "cold=0.5"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "bare=0.1 hot:align-all-functions=6"},
    {AIM_COMPILE_TIME, COMPILER_GCC, "cold=0.5 hot:falign-functions=64"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "bare=0.1 hot:align-all-nofallthru-blocks=5"},
    {AIM_COMPILE_TIME, COMPILER_GCC, "cold=0.5 hot:falign-jumps=32"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "bare=0.1 hot:x86-branches-within-32B-boundaries=true"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "bare=0.1 hot:align-all-nofallthru-blocks=4"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "bare=0.5 cold=2"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "cold=0.5"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "cold=0.5 opt=1 hot:opt=3"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "cold=2 opt=1 hot:opt=2"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "cold=0.1 opt=2"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "opt=1 fast-isel=true hot:opt=3 hot:fast-isel=false"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "opt=1 hot:opt=3"},
    {AIM_COMPILE_TIME, COMPILER_GCC, "opt=1 hot:opt=3"},
    {AIM_COMPILE_TIME, COMPILER_CLANG,
     "opt=1 fast-isel=true optimize-regalloc=false hot:opt=3 hot:fast-isel=false "
     "hot:optimize-regalloc=true"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "skim=on hot:skim=off"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "skim=on"},
    {AIM_COMPILE_TIME, COMPILER_CLANG, "opt=1"},
    {AIM_COMPILE_TIME, COMPILER_GCC, "opt=1 hot:opt=2"},
    {AIM_COMPILE_TIME, COMPILER_GCC, "opt=2"},

    {AIM_SPEED | AIM_SIZE, COMPILER_CLANG, "opt=3 pgo=on lto=whole" LEAN},
    {AIM_SPEED | AIM_SIZE, COMPILER_GCC, "opt=3 pgo=on lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, COMPILER_CLANG, "opt=z hot:opt=2 lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, COMPILER_GCC, "opt=s hot:opt=2 lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, COMPILER_CLANG, "opt=s lto=full" LEAN},
    {AIM_SPEED | AIM_SIZE, COMPILER_CLANG,
     "opt=3 pgo=on lto=whole unroll-loops=off inline-threshold=25" LEAN},

    {AIM_SIZE, COMPILER_CLANG, "opt=z lto=full" LEAN},
    {AIM_SIZE, COMPILER_CLANG, "opt=z lto=whole calls=on" LEAN},
    {AIM_SIZE, COMPILER_GCC, "opt=z lto=full" LEAN},
    {AIM_SIZE, COMPILER_CLANG, "opt=z lto=whole" LEAN},
    {AIM_SIZE, COMPILER_GCC, "opt=s lto=full" LEAN},
    {AIM_SIZE, COMPILER_CLANG, "opt=z" LEAN},
    {AIM_SIZE, COMPILER_GCC, "opt=z" LEAN},
    {AIM_SIZE, COMPILER_CLANG, "opt=z"},
    {AIM_SIZE, COMPILER_GCC, "opt=s"},

    {AIM_SPEED, COMPILER_CLANG, "opt=3 pgo=on lto=whole split=on"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3 pgo=on lto=whole"},
    {AIM_SPEED, COMPILER_GCC, "opt=3 pgo=on lto=full"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3 pgo=on lto=whole native=on fast-math=on"},
    {AIM_SPEED, COMPILER_GCC, "opt=3 pgo=on lto=full native=on fast-math=on"},
    {AIM_SPEED, COMPILER_CLANG,
     "opt=3 pgo=on lto=whole split=on inline-threshold=1000 hot-callsite-threshold=12000"},
    {AIM_SPEED, COMPILER_CLANG,
     "opt=3 pgo=on lto=whole split=on vectorize-loops=false vectorize-slp=false"},
    {AIM_SPEED, COMPILER_CLANG,
     "opt=3 pgo=on lto=whole split=on tail-dup-pred-size=1000 enable-tail-merge=false"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3 pgo=on"},
    {AIM_SPEED, COMPILER_GCC, "opt=3 pgo=on"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3 pgo=on lto=full"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3 lto=whole"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3 polly=on"},
    {AIM_SPEED, COMPILER_GCC, "opt=3 lto=full"},
    {AIM_SPEED, COMPILER_CLANG, "opt=3"},
    {AIM_SPEED, COMPILER_CLANG, "opt=2"},
    {AIM_SPEED, COMPILER_GCC, "opt=2"},
};

static void add_build(BuildSpace *build_space, CompilerKind compiler_kind, const char *decisions) {
    const HotFiles *hot_files = build_space->analyses.hot_files;
    Point *point = APPEND(build_space->stock, build_space->stock_count);
    Strings words = {0};
    strings_split(&words, decisions, " =");
    build_space_set(build_space, point, NULL, KNOB_COMPILER, compiler_kind_name(compiler_kind));
    build_space_set(build_space, point, NULL, KNOB_ROUNDING, "on");
    for (int i = 0; i + 1 < words.count; i += 2) {
        const char *knob = words.items[i], *value = words.items[i + 1];
        build_space_set(build_space, point, NULL, knob,
                        text_equal(value, LTO_WHOLE) && !build_space->analyses.hot_functions->whole
                            ? "full"
                            : value);
        for (int k = 0; text_starts(knob, "hot:") && k < hot_files->count; k++)
            build_space_set(build_space, point, hot_files->files[k].name, knob + strlen("hot:"),
                            value);
    }
    strings_release(&words);
}

static void add_past_tunings(BuildSpace *build_space) {
    const Predictor *recall = build_space->analyses.recall;
    if (!strategy_has(build_space->analyses.builder->baseline->request->strategy, propose_nearest))
        return;
    for (int i = 0; i < MOST_NEAREST && recall->nearest[i]; i++)
        *APPEND(build_space->stock, build_space->stock_count) =
            past_tuning_point(recall->nearest[i], &build_space->space);
}

void presets_add(BuildSpace *build_space) {
    const Builder *builder = build_space->analyses.builder;
    const Request *request = builder->baseline->request;
    unsigned aims = request_aims(request);
    // Where only a few builds fit, they are better spent on finding out whether LTO is needed.
    bool few = aims == AIM_SPEED && request->budget < ample_builds *
                                                          builder_usual_seconds(builder) *
                                                          (1 - builder->unexecuted.share);
    for (int i = 0; i < COUNT(builds); i++) {
        if (!builder->offers[builds[i].compiler_kind] || (builds[i].aims & aims) != builds[i].aims)
            continue;
        add_build(build_space, builds[i].compiler_kind, builds[i].decisions);
        if (build_space->stock_count == 1 && !few)
            add_past_tunings(build_space);
    }
}
