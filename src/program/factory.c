#include "program/factory.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/stop.h"
#include "compile/apply.h"
#include "launch/launch.h"
#include "program/edits.h"
#include "recipe/folder.h"
#include "recipe/programs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REBUILDS = 3 };

static bool is_candidate(const Node *node) {
    return node->live && call_is_compile(&node->call);
}

static Family commonest_family(const Recording *recording) {
    int counts[FAMILY_COUNT] = {0};
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        counts[node->call.family] += is_candidate(node);
    return counts[FAMILY_GCC] > counts[FAMILY_CLANG] ? FAMILY_GCC : FAMILY_CLANG;
}

// That family's first compile at the highest level: the tuning is for its compiler.
static const Node *choose_sample(const Recording *recording) {
    Family family = commonest_family(recording);
    static const char ranks[] = "0gzs123f";
    const Node *sample = NULL;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (is_candidate(node) && node->call.family == family &&
            (!sample || strchr(ranks, node->call.level) > strchr(ranks, sample->call.level)))
            sample = node;
    return sample;
}

static bool has_same_compiler(const Factory *factory, const Node *node) {
    const Compiler *wanted = &factory->toolchains[factory->own].compiler;
    Compiler compiler;
    Error ignored;
    return compiler_identify(node->call.arguments.items[0], &compiler, &ignored) &&
           text_equal(compiler.name, wanted->name) && text_equal(compiler.target, wanted->target);
}

// A file left at -O0 among optimised ones was left so for a reason.
static char *name_of(const Factory *factory, const Node *node) {
    bool kept_plain = node->call.level == '0' && factory->sample->call.level != '0';
    if (is_candidate(node) && !kept_plain)
        return baseline_source_name(factory->baseline, node);
    bool final_link = node->live && node->call.links && !node->call.partial;
    return final_link ? text_copy(path_base(node->call.output)) : NULL;
}

static void add_tuned(Tuned **list, int *count, Index *seen, Tuned tuned) {
    Hash key = hash_text(tuned.flags + (Hash)tuned.level, tuned.name);
    if (index_get(seen, key) >= 0)
        return;
    index_put(seen, key, 0);
    tuned.name = text_copy(tuned.name);
    *APPEND(*list, *count) = tuned;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Tuned *)a)->name, ((const Tuned *)b)->name);
}

static void name_nodes(Factory *factory) {
    int foreign = 0;
    Recording *recording = &factory->baseline->recording;
    Recipe *blank = &factory->blank;
    char sample_level = factory->sample->call.level,
         link_level = strchr("3f", sample_level) ? '3' : '2';
    if (strchr("sz", sample_level) && request_aims(factory->baseline->request) & AIM_SIZE)
        link_level = sample_level;
    Index seen = {0};
    for (Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        char *name = name_of(factory, node);
        bool same = name && has_same_compiler(factory, node);
        foreign += name && !same && !node->call.links;
        if (!same || !recipe_can_name(name)) {
            free(name);
            continue;
        }
        node->name = name;
        if (node->call.links) {
            add_tuned(&blank->links, &blank->link_count, &seen,
                      (Tuned){name, node->call.flags, link_level});
        } else {
            add_tuned(&blank->sources, &blank->source_count, &seen,
                      (Tuned){name, node->call.flags, 0});
            factory->mixed_levels |= node->call.level != sample_level;
        }
    }
    index_release(&seen);
    if (foreign)
        progress_warn(
            "tuning what %s compiles; %d of the sources go to another compiler, and stay untuned",
            factory->toolchains[factory->own].compiler.name, foreign);
    // A parallel build ends its steps in any order, and a recipe should not change with that.
    if (blank->source_count)
        qsort(blank->sources, (size_t)blank->source_count, sizeof(Tuned), by_name);
    if (blank->link_count)
        qsort(blank->links, (size_t)blank->link_count, sizeof(Tuned), by_name);
}

// With the graph broken, any step whose files are still there may have gone into an artifact.
static void widen(Recording *recording) {
    for (Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        char *source = node->call.source ? path_join(node->step.folder, node->call.source) : NULL;
        node->live |= source ? file_exists(source) : node->call.links && node->step.input_count;
        free(source);
    }
}

// Why the build cannot be handed to the other compiler, or NULL.
static const char *bar_to_other(const Factory *factory, const char *command) {
    const Call *call = &factory->sample->call;
    Compiler other;
    Error ignored;
    if (!compiler_identify(command, &other, &ignored))
        return "it is not installed";
    if (!compiler_targets_alike(other.target, factory->toolchains[factory->own].compiler.target))
        return "it makes code for another system";
    if (call->own_lto || call->own_profile)
        return "your own flags for LTO or PGO are for your compiler alone";
    for (int i = 1; i < call->arguments.count; i++)
        if (text_starts(call->arguments.items[i], "-fopenmp"))
            return "its OpenMP needs another runtime library";
    return NULL;
}

static bool probe_toolchains(Factory *factory, Error *error) {
    const Node *sample = factory->sample;
    const char *scratch = factory->baseline->project->scratch,
               *own = sample->call.arguments.items[0];
    unsigned allowed = factory->baseline->request->allowed;
    factory->own = sample->call.family;
    factory->offers[factory->own] = true;
    if (!toolchain_probe(own, scratch, &factory->toolchains[factory->own], error))
        return false;
    if (!(allowed & ALLOW_OTHER_COMPILER))
        return true;
    Family other = factory->own == FAMILY_GCC ? FAMILY_CLANG : FAMILY_GCC;
    char *command =
        compiler_command(other == FAMILY_GCC ? "gcc" : "clang " HONECC_LLVM_VERSION, own);
    const char *bar = bar_to_other(factory, command);
    if (bar)
        progress_warn("tuning without %s: %s", path_base(command), bar);
    factory->offers[other] = !bar;
    bool probed = bar || toolchain_probe(command, scratch, &factory->toolchains[other], error);
    free(command);
    return probed;
}

static bool name_build(Factory *factory, Baseline *baseline, bool whole, Error *error) {
    *factory = (Factory){.baseline = baseline, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!whole)
        widen(&baseline->recording);
    factory->sample = choose_sample(&baseline->recording);
    if (!factory->sample) {
        error_set(error, ERROR_PROJECT,
                  "nothing that the workload runs is compiled by clang or GCC in this build");
        return error_note(
            error,
            "Have the build compile all of it afresh (`make -B`, or --clean), with CC=" CLANG ".");
    }
    if (!probe_toolchains(factory, error))
        return false;
    name_nodes(factory);
    return true;
}

bool factory_sketch(Factory *factory, Baseline *baseline, Error *error) {
    return name_build(factory, baseline, false, error);
}

bool factory_open(Factory *factory, Baseline *baseline, Error *error) {
    bool whole = recording_is_whole(&baseline->recording);
    if (!name_build(factory, baseline, whole, error))
        return false;
    char *folder = path_join(baseline->project->scratch, "objects");
    replay_init(&factory->replay, &baseline->recording, folder, baseline->request->jobs);
    free(folder);
    if (whole)
        progress_phase("proving the replay of your build");
    if ((whole && !replay_prove(&factory->replay, &factory->replays, error)) ||
        !edits_watch(factory, error))
        return false;
    factory->workers = factory->replays ? arena_workers(&baseline->arena) : 1;
    if (!factory->replays)
        progress_note("%s, so each candidate takes your whole build",
                      whole ? "replaying the build's steps does not give the same bytes"
                            : "not every step from the sources to the program can be followed");
    return true;
}

void factory_close(Factory *factory) {
    for (int i = 0; i < factory->contender_count; i++) {
        contender_release(factory->contenders[i]);
        free(factory->contenders[i]);
    }
    free((void *)factory->contenders);
    replay_release(&factory->replay);
    recipe_release(&factory->blank);
    index_release(&factory->unrun.names);
    index_release(&factory->kept_from_other);
    exclusions_release(&factory->exclusions);
    free(factory->first_difference);
    free(factory->first_failure);
    buffer_release(&factory->last_failure);
    for (int family = 0; family < FAMILY_COUNT; family++)
        toolchain_release(&factory->toolchains[family]);
}

const char *factory_object(Factory *factory, int index) {
    const Node *node = &factory->baseline->recording.nodes[index];
    if (!node->name || node->call.links)
        return NULL;
    return factory->replays ? replay_baseline_output(&factory->replay, index) : node->step.output;
}

static void copy_list(const Tuned *from, int count, const Index *left_out, Tuned **to,
                      int *to_count) {
    for (int i = 0; i < count; i++)
        if (index_get(left_out, hash_text(0, from[i].name)) < 0)
            *APPEND(*to, *to_count) =
                (Tuned){text_copy(from[i].name), from[i].flags, from[i].level};
}

void factory_blank_recipe(const Factory *factory, Family family, Recipe *recipe) {
    const Compiler *compiler = &factory->toolchains[factory->own].compiler;
    *recipe = (Recipe){.compiler = text_copy(compiler->name),
                       .target = text_copy(compiler->target),
                       .goal = factory->baseline->request->goal};
    if (family != factory->own) {
        recipe->other = text_copy(factory->toolchains[family].compiler.name);
        recipe_decide(recipe, NULL, "compiler", family_name(family));
    }
    bool narrowed = family != factory->own && factory->kept_from_other.count;
    copy_list(factory->blank.sources, factory->blank.source_count,
              narrowed ? &factory->kept_from_other : &factory->unrun.names, &recipe->sources,
              &recipe->source_count);
    copy_list(factory->blank.links, factory->blank.link_count, &(Index){0}, &recipe->links,
              &recipe->link_count);
}

static Contender *new_contender(Factory *factory) {
    Contender *contender = memory_new(1, sizeof *contender);
    pthread_mutex_lock(&factory->lock);
    *APPEND(factory->contenders, factory->contender_count) = contender;
    pthread_mutex_unlock(&factory->lock);
    return contender;
}

static void take_made(Factory *factory, Made *made, Built *built) {
    *built = (Built){.failed = made->failed, .binary = made->content, .seconds = made->seconds};
    if (made->paths.count)
        built->runnable = new_contender(factory);
    for (int i = 0; i < made->paths.count; i++)
        contender_swap(built->runnable, factory->baseline->recording.artifacts[i].path,
                       made->paths.items[i]);
    made_release(made);
}

static void note_exclusions(Factory *factory, const Exclusions *exclusions) {
    pthread_mutex_lock(&factory->lock);
    exclusions_add_all(&factory->exclusions, exclusions);
    pthread_mutex_unlock(&factory->lock);
}

static void reject_if_different(Factory *factory, const Recipe *recipe, Built *built) {
    char *difference =
        built->runnable ? baseline_compare(factory->baseline, built->runnable, recipe) : NULL;
    if (difference)
        *built = (Built){.failed = true};
    pthread_mutex_lock(&factory->lock);
    if (!factory->first_difference)
        SWAP(factory->first_difference, difference);
    pthread_mutex_unlock(&factory->lock);
    free(difference);
}

char *factory_staged_recipe(const Factory *factory) {
    return project_staged_recipe(factory->baseline->project);
}

void factory_note_failure(Factory *factory, const char *cause) {
    pthread_mutex_lock(&factory->lock);
    if (!factory->first_failure)
        factory->first_failure = text_copy(cause);
    pthread_mutex_unlock(&factory->lock);
}

const char *factory_first_failure(const Factory *factory) {
    return factory->replay.first_failure ? factory->replay.first_failure : factory->first_failure;
}

// A source that was written meanwhile may have held other code when it was compiled.
static bool rebuild_unedited(Factory *factory, Terms terms, Ran *ran, Error *error) {
    const Baseline *baseline = factory->baseline;
    const Sources *sources = &factory->replay.sources;
    for (int tries = 0; tries < MOST_REBUILDS; tries++) {
        buffer_release(&ran->printed);
        if (!edits_check(factory, error))
            return false;
        int generation = sources->generation;
        if (!project_rebuild(baseline->project, baseline->request, terms, ran, error) ||
            !edits_check(factory, error))
            return false;
        if (generation == sources->generation)
            break;
    }
    return true;
}

static void note_build_failure(Factory *factory, const char *warning, const Ran *ran) {
    const char *cause = strstr(buffer_text(&ran->printed), "The cause: ");
    char *line = cause ? text_slice(cause, strcspn(cause, "\n"))
                       : applied_complaint(&(Applied){.printed = ran->printed});
    char *text = text_format("%s%s%s", warning ? warning : "", warning ? ". " : "",
                             warning && !cause ? "" : line);
    factory_note_failure(factory, text);
    free(text);
    free(line);
}

static bool run_users_build(Factory *factory, const Recipe *recipe, const char *counts,
                            Exclusions *exclusions, Built *built, Error *error) {
    Baseline *baseline = factory->baseline;
    char *staged = factory_staged_recipe(factory);
    double started = clock_now();
    Ran ran = {0};
    *built = (Built){0};
    bool done = recipe_save(recipe, staged, error) &&
                rebuild_unedited(factory, (Terms){staged, counts, exclusions}, &ran, error);
    char *warning = ran_warning(&ran);
    bool refused = warning && !strstr(warning, CHANGED_WORDS) && !strstr(warning, EXCLUDED_WORDS);
    if (done && ran.succeeded && !refused) {
        Contender *contender = new_contender(factory);
        done = baseline_capture(baseline, contender, &built->binary, error);
        built->runnable = built->binary ? contender : NULL;
    } else {
        note_build_failure(factory, refused ? warning : NULL, &ran);
        SWAP(factory->last_failure, ran.printed);
    }
    // A suggestion may be for a build that links nothing.
    built->failed =
        !built->runnable && (!ran.succeeded || refused || baseline->recording.artifact_count);
    built->seconds = clock_now() - started;
    free(warning);
    buffer_release(&ran.printed);
    free(staged);
    return done;
}

// The time of a quicker build is taken without the guards, which see only the finalist.
static bool build_by_users_build(Factory *factory, const Recipe *recipe, Built *built,
                                 Error *error) {
    Recipe timed = *recipe;
    Exclusions exclusions = {0};
    timed.guarded = recipe->goal == GOAL_COMPILE_TIME;
    bool done =
        run_users_build(factory, &timed, NULL, timed.guarded ? NULL : &exclusions, built, error);
    note_exclusions(factory, &exclusions);
    exclusions_release(&exclusions);
    return done;
}

static bool build_by_replay(Factory *factory, const Recipe *recipe, Built *built, bool *stale,
                            Error *error) {
    Made made;
    bool done = replay_build(&factory->replay, (Order){recipe}, &made, error);
    note_exclusions(factory, &made.exclusions);
    take_made(factory, &made, built);
    if (stale)
        *stale = made.stale;
    return done;
}

bool factory_build(Factory *factory, const Recipe *recipe, Built *built, bool *stale,
                   Error *error) {
    bool done = factory->replays ? build_by_replay(factory, recipe, built, stale, error)
                                 : build_by_users_build(factory, recipe, built, error);
    if (done)
        reject_if_different(factory, recipe, built);
    return done;
}

bool factory_survey(Factory *factory, const Recipe *recipe, Buffer *listing, Built *built,
                    Error *error) {
    Made made;
    bool done = replay_build(&factory->replay,
                             (Order){recipe, .sites = listing, .lists_only = !built}, &made, error);
    take_made(factory, &made, built ? built : &(Built){0});
    return done;
}

bool factory_instrument(Factory *factory, const Recipe *recipe, const char *counts, Built *built,
                        Error *error) {
    Made made = {0};
    bool done = factory->replays
                    ? replay_build(&factory->replay, (Order){recipe, counts}, &made, error)
                    : run_users_build(factory, recipe, counts, &made.exclusions, built, error);
    if (factory->replays)
        take_made(factory, &made, built);
    made_release(&made);
    return done;
}

bool factory_ship(Factory *factory, Recipe *recipe, Built *built, Error *error) {
    Exclusions exclusions = {0};
    bool shipped = run_users_build(factory, recipe, NULL, &exclusions, built, error);
    if (shipped)
        reject_if_different(factory, recipe, built);
    recipe->exclusions = exclusions;
    recipe->guarded = true;
    char *staged = factory_staged_recipe(factory);
    shipped = shipped && recipe_save(recipe, staged, error);
    free(staged);

    return shipped;
}

// The recipe is saved by now, so a failure only leaves the tree to be built again.
static bool build_all_programs(const Baseline *baseline, Error *error) {
    Ran ran = {0};
    progress_phase("building the recipe's other programs too");
    bool done = project_rebuild_under(baseline->project, baseline->request, NULL, &ran, error);
    buffer_release(&ran.printed);
    return done && (!ran.succeeded || project_keep_build(baseline->project, error));
}

bool factory_publish(Factory *factory, const Recipe *recipe, Error *error) {
    const Baseline *baseline = factory->baseline;
    Addition addition = {
        .recipe = recipe, .blank = &factory->blank, .names = baseline->request->names};
    int others;
    if (!programs_add(addition, baseline->request->recipe, &others, error))
        return false;
    return others ? build_all_programs(baseline, error)
                  : project_keep_build(baseline->project, error);
}

double factory_usual_seconds(const Factory *factory) {
    return factory->replays ? factory->replay.total_seconds
                            : factory->baseline->project->build_seconds;
}

double factory_shipping_seconds(const Factory *factory, const Built *built) {
    double usual = factory->baseline->project->build_seconds;
    if (!factory->replays)
        return fmax(usual, built->seconds);
    // Of the extra work, the links will hardly run in parallel even if the compiles do.
    double serial = factory->replay.total_seconds, parallel = fmin(1, usual / serial);
    return usual + fmax(0, built->seconds - serial) * (1 + parallel) / 2;
}
