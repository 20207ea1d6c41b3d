#include "export/flags.h"

#include "build/replay_step.h"
#include "guard/rounding.h"
#include "optimise/planner.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static bool is_plain_decision(const Recipe *recipe, const Decision *decision) {
    if (decision->file)
        return false;
    if (text_among(decision->knob, LIST(KNOB_LEVEL, KNOB_PGO, KNOB_NATIVE, KNOB_FAST_MATH,
                                        KNOB_ROUNDING, KNOB_SECTIONS, "tune")))
        return true;
    const KnobSpec *spec = knob_in(knobs_of(compiler_kind_of(recipe->compiler)), decision->knob);
    unsigned unguarded =
        KNOB_EFFECT_NONE | KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES;
    return spec && spec->stage != STAGE_DRIVER &&
           !(knob_effects(decision->knob, decision->value) & ~unguarded);
}

void export_choose_decisions(const Recipe *recipe, bool with_lto, Recipe *plain) {
    plain->is_exported = true;
    for (int i = 0; i < recipe->decision_count; i++)
        if (is_plain_decision(recipe, &recipe->decisions[i]))
            recipe_decide(plain, NULL, recipe->decisions[i].knob, recipe->decisions[i].value);
    // lld's LTO would inline a library's exported functions.
    bool is_clang = compiler_kind_of(plain->compiler) == COMPILER_CLANG;
    const char *lto = recipe_value(recipe, NULL, KNOB_LTO);
    if (with_lto && lto && plain->link_count && !(is_clang && recipe_links_library(plain)))
        recipe_decide(plain, NULL, KNOB_LTO, is_clang && text_equal(lto, "thin") ? lto : "full");
}

typedef struct {
    Builder *builder;
    const Recipe *recipe;
    const char *folder;
    char *scratch;
    PlainFlags *flags;
    Exclusions *exclusions;
} FlagSearch;

static void add_new(Strings *list, const char *prefix, const char *flag) {
    char *whole = text_format("%s%s", prefix, flag);
    if (strings_find(list, whole) < 0)
        strings_add(list, whole);
    free(whole);
}

static void add_plan(const Plan *plan, const char *llvm_prefix, Strings *list) {
    const PlanArguments *arguments = &plan->arguments;
    for (int i = 0; i < arguments->flags.count; i++)
        if (!text_starts(arguments->flags.items[i], "-frandom-seed="))
            add_new(list, "", arguments->flags.items[i]);
    for (int i = 0; i < arguments->backend.count; i++)
        add_new(list, plan->compiler_kind == COMPILER_CLANG ? llvm_prefix : "",
                arguments->backend.items[i]);
}

// GCC looks for the counts under the name of the object, which each build system spells in its own
// way.
static void list_names_of_counts(const Node *node, Strings *names) {
    const char *source = path_base(node->call.source), *object = path_base(node->call.output);
    strings_adopt(names, text_slice(object, (size_t)(path_extension(object) - object)));
    strings_adopt(names, text_slice(source, (size_t)(path_extension(source) - source)));
    strings_add(names, source);
    char *flat = text_copy(node->name);
    for (char *slash = flat; (slash = strchr(slash, '/'));)
        *slash = '_';
    strings_adopt(names, flat);
}

static bool write_gcc_counts(const FlagSearch *search, const Node *node, Plan *plan, Error *error) {
    char *counts = path_join(search->scratch, "counts.gcda");
    CompileResult result;
    bool done = replay_step(&(StepReplay){.node = node,
                                          .plan = plan,
                                          .folder = search->scratch,
                                          .output = counts,
                                          .extent = EXTENT_COUNTS},
                            &result, error);
    Strings names = {0};
    if (file_exists(counts))
        list_names_of_counts(node, &names);
    for (int i = 0; done && i < names.count; i++) {
        char *path = text_format("%s/" GCC_PROFILE "/%s.gcda", search->folder, names.items[i]);
        if (!file_exists(path))
            done = folder_make_above(path, error) && file_copy(counts, path, error);
        free(path);
    }
    strings_release(&names);
    compile_result_release(&result);
    file_remove(counts);
    free(counts);
    return done;
}

static bool leave_alone(FlagSearch *search, const char *name, const char *reason, Error *error) {
    const char *base = path_base(name);
    if (!plain_flags_can_name(base))
        return error_set(error, ERROR_PROJECT,
                         "%s must go without the flags, as %s, but a makefile cannot name it\n"
                         "  Give it a name of letters, digits and ._+- only.",
                         name, reason);
    add_new(&search->flags->left_alone, "", base);
    exclusions_add(search->exclusions, name, FROM_ALL, reason);
    return true;
}

static bool guard_source(FlagSearch *search, const Node *node, const char *name, Error *error) {
    if (node->call.level == '0' && search->builder->sample->call.level != '0')
        return leave_alone(search, name, "it is compiled without optimisation", error);
    char *object = path_join(search->scratch, "guarded.o");
    Plan plan;
    CompileResult result;
    plan_compile(search->recipe, name, &node->call, &plan);
    bool done = replay_step(
        &(StepReplay){.node = node, .plan = &plan, .folder = search->scratch, .output = object},
        &result, error);
    if (done && (result.exclusions.count || !result.succeeded)) {
        done = leave_alone(search, name,
                           result.succeeded ? result.exclusions.items[0].reason
                                            : "it does not compile with the flags",
                           error);
    } else if (done) {
        add_plan(&plan, "-mllvm=", &search->flags->compile);
        if (plan.profile && node->name && plan.compiler_kind == COMPILER_GCC)
            done = write_gcc_counts(search, node, &plan, error);
    }
    compile_result_release(&result);
    plan_release(&plan);
    free(object);
    return done;
}

// The flags reach every source of the build, also those of programs that no workload runs.
static bool guard_sources(FlagSearch *search, Error *error) {
    const Baseline *baseline = search->builder->baseline;
    const Recording *recording = &baseline->recording;
    bool done = true;
    for (const Node *node = recording->nodes; done && node < recording->nodes + recording->count;
         node++) {
        if (!call_is_compile(&node->call) || node->call.compiler_kind != search->builder->own)
            continue;
        char *path = path_join(node->step.folder, node->call.source);
        char *name = baseline_source_name(baseline, node);
        if (file_exists(path))
            done = guard_source(search, node, name, error);
        free(name);
        free(path);
    }
    return done;
}

static bool add_profile(const FlagSearch *search, Error *error) {
    const char *profile = search->recipe->profiles[PROFILE_COUNTS].path;
    Strings *compile = &search->flags->compile;
    if (!profile || !recipe_value(search->recipe, NULL, KNOB_PGO))
        return true;
    if (search->builder->own == COMPILER_GCC) {
        strings_add_each(compile, "-fprofile-use", "-fprofile-correction", "-Wno-missing-profile",
                         "-Wno-coverage-mismatch", "-dumpdir", EXPORT_FOLDER "/" GCC_PROFILE "/",
                         NULL);
        return true;
    }
    strings_add_each(compile, "-fprofile-use=" EXPORT_FOLDER "/" CLANG_PROFILE,
                     "-Wno-backend-plugin", NULL);
    char *copy = path_join(search->folder, CLANG_PROFILE);
    bool copied = file_copy(profile, copy, error);
    free(copy);
    return copied;
}

// The objects keep their machine code for the links that go without LTO. GCC must be told to take
// it.
static void add_lto(const FlagSearch *search, const Node *link) {
    PlainFlags *flags = search->flags;
    const char *kind = recipe_value(search->recipe, NULL, KNOB_LTO);
    bool is_gcc = search->builder->own == COMPILER_GCC;
    strings_adopt(&flags->compile, text_format("-flto=%s", is_gcc ? "auto" : kind));
    strings_adopt(&flags->link, text_format("-flto=%s", is_gcc ? "auto" : kind));
    strings_add(&flags->compile, "-ffat-lto-objects");
    strings_add(&flags->other_link, "-fno-lto");
    if (!is_gcc)
        strings_add_each(&flags->link, "-ffat-lto-objects", "-fuse-ld=lld",
                         "-Wl,--undefined-version", NULL);
    const Recipe *recipe = search->recipe;
    Plan plan;
    plan_link(recipe, recipe_find(recipe->links, recipe->link_count, link->name, link->call.flags),
              &link->call, true, &plan);
    add_plan(&plan, "-Wl,-mllvm,", &flags->link);
    plan_release(&plan);
    if (strings_find(&flags->compile, UNFUSED) >= 0)
        add_new(&flags->link, "", UNFUSED);
}

const Node *export_first_link(const Recording *recording) {
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (node->name && node->call.links)
            return node;
    return NULL;
}

bool export_find_flags(Builder *builder, const Recipe *plain, const char *folder, PlainFlags *flags,
                       Exclusions *exclusions, Error *error) {
    FlagSearch search = {.builder = builder,
                         .recipe = plain,
                         .folder = folder,
                         .flags = flags,
                         .exclusions = exclusions,
                         .scratch = path_join(builder->baseline->project->scratch, "guarded")};
    bool done = guard_sources(&search, error) && add_profile(&search, error);
    const Node *link = export_first_link(&builder->baseline->recording);
    for (int i = 0; i < plain->link_count; i++)
        if (plain_flags_can_name(plain->links[i].name))
            add_new(&flags->tuned_links, "", plain->links[i].name);
    if (link && recipe_value(plain, NULL, KNOB_LTO))
        add_lto(&search, link);
    if (recipe_value(plain, NULL, KNOB_SECTIONS))
        strings_add(&flags->link, "-Wl,--gc-sections");
    // A makefile may give the flags of a compile to a link too, and the other way round.
    if (builder->own == COMPILER_CLANG) {
        strings_add(&flags->compile, QUIET_FLAG);
        strings_add(&flags->link, QUIET_FLAG);
        strings_add(&flags->other_link, QUIET_FLAG);
    }
    free(search.scratch);
    return done;
}
