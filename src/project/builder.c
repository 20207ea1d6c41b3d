#include "project/builder.h"

#include "compile/apply.h"
#include "launcher/launch.h"
#include "launcher/match.h"
#include "project/edits.h"
#include "recipe/folder.h"
#include "recipe/programs.h"
#include "recipe/sketch.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_REBUILDS = 3 };

static bool is_candidate(const Node *node) {
    return node->live && call_is_compile(&node->call);
}

static CompilerKind commonest_compiler(const Recording *recording) {
    int counts[COMPILER_COUNT] = {0};
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        counts[node->call.compiler_kind] += is_candidate(node);
    return counts[COMPILER_GCC] > counts[COMPILER_CLANG] ? COMPILER_GCC : COMPILER_CLANG;
}

// Returns the commonest compiler's first compile at the highest level. The tuning is for that
// compiler.
static const Node *choose_sample(const Recording *recording) {
    CompilerKind compiler_kind = commonest_compiler(recording);
    static const char ranks[] = "0gzs123f";
    const Node *sample = NULL;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (is_candidate(node) && node->call.compiler_kind == compiler_kind &&
            (!sample || strchr(ranks, node->call.level) > strchr(ranks, sample->call.level)))
            sample = node;
    return sample;
}

static bool has_same_compiler(const Builder *builder, const Node *node) {
    const Compiler *wanted = &builder->toolchains[builder->own].compiler;
    Compiler compiler;
    Error ignored;
    return compiler_identify(node->call.arguments.items[0], &compiler, &ignored) &&
           text_equal(compiler.name, wanted->name) && text_equal(compiler.target, wanted->target);
}

// A file left at -O0 among optimised ones was left so for a reason.
static char *name_of(const Builder *builder, const Node *node) {
    bool kept_plain = node->call.level == '0' && builder->sample->call.level != '0';
    if (is_candidate(node) && !kept_plain)
        return baseline_source_name(builder->baseline, node);
    bool final_link = node->live && node->call.links && !node->call.partial;
    return final_link ? text_copy(path_base(node->call.output)) : NULL;
}

static void add_tuned(RecipeFile **list, int *count, Index *seen, RecipeFile tuned) {
    Hash key = hash_text(tuned.flags + (Hash)tuned.level, tuned.name);
    if (index_get(seen, key) >= 0)
        return;
    index_put(seen, key, 0);
    tuned.name = text_copy(tuned.name);
    *APPEND(*list, *count) = tuned;
}

static void add_source(const Node *node, Index *seen, Recipe *blank) {
    char *path = path_join(node->step.folder, node->call.source);
    char *flags = match_describe_flags(&node->call);
    add_tuned(&blank->sources, &blank->source_count, seen,
              (RecipeFile){
                  .name = node->name, .flags = node->call.flags, .sketch = sketch_of_file(path)});
    recipe_add_flags(blank, node->call.flags, flags);
    free(flags);
    free(path);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const RecipeFile *)a)->name, ((const RecipeFile *)b)->name);
}

static void name_nodes(Builder *builder) {
    int foreign = 0;
    Recording *recording = &builder->baseline->recording;
    Recipe *blank = &builder->blank;
    char sample_level = builder->sample->call.level,
         link_level = strchr("3f", sample_level) ? '3' : '2';
    if (strchr("sz", sample_level) &&
        request_has_cost(builder->baseline->request, cost_kind_is_bytes))
        link_level = sample_level;
    Index seen = {0};
    for (Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        char *name = name_of(builder, node);
        bool same = name && has_same_compiler(builder, node);
        foreign += name && !same && !node->call.links;
        if (!same || !recipe_can_name(name)) {
            free(name);
            continue;
        }
        node->name = name;
        if (node->call.links) {
            add_tuned(&blank->links, &blank->link_count, &seen,
                      (RecipeFile){.name = name, .flags = node->call.flags, .level = link_level});
        } else {
            add_source(node, &seen, blank);
            builder->mixed_levels |= node->call.level != sample_level;
        }
    }
    index_release(&seen);
    if (foreign)
        progress_warn(
            "tuning what %s compiles; %d of the sources go to another compiler, and stay untuned",
            builder->toolchains[builder->own].compiler.name, foreign);
    // A parallel build ends its steps in any order, and a recipe should not change with that.
    if (blank->source_count)
        qsort(blank->sources, (size_t)blank->source_count, sizeof(RecipeFile), by_name);
    if (blank->link_count)
        qsort(blank->links, (size_t)blank->link_count, sizeof(RecipeFile), by_name);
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
static const char *obstacle_to_other(const Builder *builder, const char *command) {
    const CompilerCommand *call = &builder->sample->call;
    Compiler other;
    Error ignored;
    if (!compiler_identify(command, &other, &ignored))
        return "it is not installed";
    if (!compiler_targets_alike(other.target, builder->toolchains[builder->own].compiler.target))
        return "it makes code for another system";
    if (call->own_lto || call->own_profile)
        return "your own flags for LTO or PGO are for your compiler alone";
    for (int i = 1; i < call->arguments.count; i++)
        if (text_starts(call->arguments.items[i], "-fopenmp"))
            return "its OpenMP needs another runtime library";
    return NULL;
}

static bool probe_toolchains(Builder *builder, Error *error) {
    const Node *sample = builder->sample;
    const char *scratch = builder->baseline->project->scratch,
               *own = sample->call.arguments.items[0];
    unsigned allowed = builder->baseline->request->allowed;
    builder->own = sample->call.compiler_kind;
    builder->offers[builder->own] = true;
    if (!toolchain_probe(own, scratch, &builder->toolchains[builder->own], error))
        return false;
    if (!(allowed & ALLOW_OTHER_COMPILER))
        return true;
    CompilerKind other = builder->own == COMPILER_GCC ? COMPILER_CLANG : COMPILER_GCC;
    char *command =
        compiler_command(other == COMPILER_GCC ? "gcc" : "clang " HONECC_LLVM_VERSION, own);
    const char *obstacle = obstacle_to_other(builder, command);
    if (obstacle)
        progress_warn("tuning without %s: %s", path_base(command), obstacle);
    builder->offers[other] = !obstacle;
    bool probed = true;
    if (!obstacle)
        probed = toolchain_probe(command, scratch, &builder->toolchains[other], error);
    free(command);
    return probed;
}

static bool name_build(Builder *builder, Baseline *baseline, bool whole, Error *error) {
    *builder = (Builder){.baseline = baseline, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!whole)
        widen(&baseline->recording);
    builder->sample = choose_sample(&baseline->recording);
    if (!builder->sample) {
        error_set(error, ERROR_PROJECT,
                  "nothing that the workload runs is compiled by clang or GCC in this build");
        return error_note(
            error,
            "Have the build compile all of it again (`make -B`, or --clean), with CC=" CLANG ".");
    }
    if (!probe_toolchains(builder, error))
        return false;
    name_nodes(builder);
    return true;
}

bool builder_list_sources(Builder *builder, Baseline *baseline, Error *error) {
    return name_build(builder, baseline, false, error);
}

bool builder_open(Builder *builder, Baseline *baseline, Error *error) {
    bool whole = recording_is_complete(&baseline->recording);
    if (!name_build(builder, baseline, whole, error))
        return false;
    char *folder = path_join(baseline->project->scratch, "objects");
    replay_init(&builder->replay, &baseline->recording, folder, baseline->request->jobs);
    free(folder);
    if (whole)
        progress_phase("checking the replay of your build");
    if (whole && !replay_verify(&builder->replay, &builder->replays, error))
        return false;
    if (!edits_watch(baseline, builder->replays, &builder->replay.sources, error))
        return false;
    builder->workers = builder->replays ? runner_workers(&baseline->runner) : 1;
    if (!builder->replays)
        progress_note("%s, so each candidate takes your whole build",
                      whole ? "replaying the build's steps does not give the same bytes"
                            : "not every step from the sources to the program can be followed");
    return true;
}

void builder_close(Builder *builder) {
    for (int i = 0; i < builder->executable_count; i++) {
        executable_release(builder->executables[i]);
        free(builder->executables[i]);
    }
    free((void *)builder->executables);
    replay_release(&builder->replay);
    recipe_release(&builder->blank);
    index_release(&builder->unexecuted.names);
    index_release(&builder->kept_from_other);
    exclusions_release(&builder->exclusions);
    free(builder->first_difference);
    free(builder->first_failure);
    buffer_release(&builder->last_failure);
    for (int compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        toolchain_release(&builder->toolchains[compiler_kind]);
}

const char *builder_object(Builder *builder, int index) {
    const Node *node = &builder->baseline->recording.nodes[index];
    if (!node->name || node->call.links)
        return NULL;
    return builder->replays ? replay_baseline_output(&builder->replay, index) : node->step.output;
}

static void copy_list(const RecipeFile *from, int count, const Index *left_out, RecipeFile **to,
                      int *to_count) {
    for (int i = 0; i < count; i++)
        if (index_get(left_out, hash_text(0, from[i].name)) < 0) {
            RecipeFile *copy = APPEND(*to, *to_count);
            *copy = from[i];
            copy->name = text_copy(from[i].name);
        }
}

void builder_empty_recipe(const Builder *builder, CompilerKind compiler_kind, Recipe *recipe) {
    const Compiler *compiler = &builder->toolchains[builder->own].compiler;
    *recipe = (Recipe){.compiler = text_copy(compiler->name),
                       .target = text_copy(compiler->target),
                       .goal = builder->baseline->request->goal->name};
    if (compiler_kind != builder->own) {
        recipe->other = text_copy(builder->toolchains[compiler_kind].compiler.name);
        recipe_decide(recipe, NULL, KNOB_COMPILER, compiler_kind_name(compiler_kind));
    }
    bool narrowed = compiler_kind != builder->own && builder->kept_from_other.count;
    copy_list(builder->blank.sources, builder->blank.source_count,
              narrowed ? &builder->kept_from_other : &builder->unexecuted.names, &recipe->sources,
              &recipe->source_count);
    copy_list(builder->blank.links, builder->blank.link_count, &(Index){0}, &recipe->links,
              &recipe->link_count);
    strings_add_all(&recipe->flags, &builder->blank.flags);
}

static Executable *new_executable(Builder *builder) {
    Executable *executable = memory_new(1, sizeof *executable);
    pthread_mutex_lock(&builder->lock);
    *APPEND(builder->executables, builder->executable_count) = executable;
    pthread_mutex_unlock(&builder->lock);
    return executable;
}

static void take_build_result(Builder *builder, BuildResult *made, Built *built) {
    *built = (Built){.failed = made->failed,
                     .binary = made->content,
                     .seconds = made->seconds,
                     .reusable_seconds = made->reusable_seconds,
                     .link_seconds = made->link_seconds,
                     .relink_seconds = made->relink_seconds};
    for (int i = 0; i < MOST_PARTS; i++)
        built->parts[i] = partition_code_of(&made->partition_code, builder->part_functions[i]);
    if (made->paths.count)
        built->runnable = new_executable(builder);
    for (int i = 0; i < made->paths.count; i++)
        executable_add_overlay(built->runnable, builder->baseline->recording.artifacts[i].path,
                               made->paths.items[i]);
    build_result_release(made);
}

static void note_exclusions(Builder *builder, const Exclusions *exclusions) {
    pthread_mutex_lock(&builder->lock);
    exclusions_add_all(&builder->exclusions, exclusions);
    pthread_mutex_unlock(&builder->lock);
}

static void reject_if_different(Builder *builder, const Recipe *recipe, Built *built) {
    char *difference =
        built->runnable ? baseline_compare(builder->baseline, built->runnable, recipe) : NULL;
    if (difference)
        *built = (Built){.failed = true};
    pthread_mutex_lock(&builder->lock);
    if (!builder->first_difference)
        SWAP(builder->first_difference, difference);
    pthread_mutex_unlock(&builder->lock);
    free(difference);
}

char *builder_staged_recipe(const Builder *builder) {
    return project_staged_recipe(builder->baseline->project);
}

void builder_note_failure(Builder *builder, const char *cause) {
    pthread_mutex_lock(&builder->lock);
    if (!builder->first_failure)
        builder->first_failure = text_copy(cause);
    pthread_mutex_unlock(&builder->lock);
}

const char *builder_first_failure(const Builder *builder) {
    return builder->replay.first_failure ? builder->replay.first_failure : builder->first_failure;
}

bool builder_check_edits(Builder *builder, Error *error) {
    sources_accept_generated(&builder->replay.sources);
    return sources_check(&builder->replay.sources, error);
}

// A source that was written meanwhile may have held other code when it was compiled.
static bool rebuild_unedited(Builder *builder, BuildEnv env, CommandResult *ran, Error *error) {
    const Baseline *baseline = builder->baseline;
    const Sources *sources = &builder->replay.sources;
    for (int tries = 0; tries < MOST_REBUILDS; tries++) {
        buffer_release(&ran->printed);
        if (!builder_check_edits(builder, error))
            return false;
        int generation = sources->generation;
        if (!project_rebuild(baseline->project, baseline->request, env, ran, error) ||
            !builder_check_edits(builder, error))
            return false;
        if (generation == sources->generation)
            break;
    }
    return true;
}

static void note_build_failure(Builder *builder, const char *warning, const CommandResult *ran) {
    const char *cause = strstr(buffer_text(&ran->printed), "The cause: ");
    char *line = cause ? text_slice(cause, strcspn(cause, "\n"))
                       : compile_result_diagnostic(&(CompileResult){.printed = ran->printed});
    char *text = text_format("%s%s%s", warning ? warning : "", warning ? ". " : "",
                             warning && !cause ? "" : line);
    builder_note_failure(builder, text);
    free(text);
    free(line);
}

// A build that is timed must do all of its work.
static bool reuses_steps(const Builder *builder) {
    return builder->replays && !goal_times_builds(builder->baseline->request->goal);
}

static bool stage(const Builder *builder, const Recipe *recipe, Error *error) {
    Recipe complete = *recipe;
    complete.untuned = baseline_list_untuned(builder->baseline, recipe);
    char *staged = builder_staged_recipe(builder);
    bool saved = recipe_save(&complete, staged, error);
    free(staged);
    free(complete.untuned);
    return saved;
}

static bool run_users_build(Builder *builder, const Recipe *recipe, const char *counts,
                            Exclusions *exclusions, Built *built, Error *error) {
    Baseline *baseline = builder->baseline;
    char *staged = builder_staged_recipe(builder);
    char *cache = reuses_steps(builder) ? replay_cache(&builder->replay) : NULL;
    double started = clock_now();
    CommandResult ran = {0};
    *built = (Built){0};
    bool done = stage(builder, recipe, error);
    if (done)
        done = rebuild_unedited(
            builder,
            (BuildEnv){
                .recipe = staged, .counts = counts, .exclusions = exclusions, .cache = cache},
            &ran, error);
    char *warning = command_result_warning(&ran);
    bool refused = warning && !strstr(warning, CHANGED_WORDS) && !strstr(warning, EXCLUDED_WORDS);
    if (done && ran.succeeded && !refused) {
        Executable *executable = new_executable(builder);
        done = baseline_capture(baseline, executable, &built->binary, error);
        built->runnable = built->binary ? executable : NULL;
    } else {
        note_build_failure(builder, refused ? warning : NULL, &ran);
        SWAP(builder->last_failure, ran.printed);
    }
    // A suggestion may be for a build that links nothing.
    built->failed =
        !built->runnable && (!ran.succeeded || refused || baseline->recording.artifact_count);
    built->seconds = clock_now() - started;
    free(warning);
    buffer_release(&ran.printed);
    free(cache);
    free(staged);
    return done;
}

// The time of a quicker build is taken without the guards, which see only the finalist.
static bool build_by_users_build(Builder *builder, const Recipe *recipe, Built *built,
                                 Error *error) {
    Recipe timed = *recipe;
    Exclusions exclusions = {0};
    timed.guarded = goal_times_builds(goal_of_recipe(recipe));
    bool done =
        run_users_build(builder, &timed, NULL, timed.guarded ? NULL : &exclusions, built, error);
    note_exclusions(builder, &exclusions);
    exclusions_release(&exclusions);
    return done;
}

static bool build_by_replay(Builder *builder, const Recipe *recipe, Built *built, bool *stale,
                            Error *error) {
    BuildResult made;
    bool done = replay_build(&builder->replay, (BuildRequest){.recipe = recipe}, &made, error);
    note_exclusions(builder, &made.exclusions);
    take_build_result(builder, &made, built);
    if (stale)
        *stale = made.stale;
    return done;
}

bool builder_build(Builder *builder, const Recipe *recipe, Built *built, bool *stale,
                   Error *error) {
    bool done = builder->replays ? build_by_replay(builder, recipe, built, stale, error)
                                 : build_by_users_build(builder, recipe, built, error);
    if (done)
        reject_if_different(builder, recipe, built);
    return done;
}

bool builder_list_sites(Builder *builder, const Recipe *recipe, Buffer *listing, Built *built,
                        Error *error) {
    BuildResult made;
    bool done = replay_build(
        &builder->replay, (BuildRequest){.recipe = recipe, .sites = listing, .lists_only = !built},
        &made, error);
    take_build_result(builder, &made, built ? built : &(Built){0});
    return done;
}

bool builder_help_compile(Builder *builder, const Recipe *recipe, Error *error) {
    BuildResult made;
    bool done = replay_build(&builder->replay,
                             (BuildRequest){.recipe = recipe, .compiles_only = true}, &made, error);
    build_result_release(&made);
    return done;
}

bool builder_instrument(Builder *builder, const Recipe *recipe, const char *counts, Built *built,
                        Error *error) {
    BuildResult made = {0};
    bool done = builder->replays
                    ? replay_build(&builder->replay,
                                   (BuildRequest){.recipe = recipe, .counts = counts}, &made, error)
                    : run_users_build(builder, recipe, counts, &made.exclusions, built, error);
    if (builder->replays)
        take_build_result(builder, &made, built);
    build_result_release(&made);
    return done;
}

bool builder_add_late_counters(Builder *builder, const Recipe *recipe, LateCounters counters,
                               Built *built, Error *error) {
    BuildResult made;
    bool done =
        replay_build(&builder->replay, (BuildRequest){.recipe = recipe, .late_counters = counters},
                     &made, error);
    take_build_result(builder, &made, built);
    return done;
}

bool builder_full_build(Builder *builder, Recipe *recipe, Built *built, Error *error) {
    Exclusions exclusions = {0};
    bool done = run_users_build(builder, recipe, NULL, &exclusions, built, error);
    if (done)
        reject_if_different(builder, recipe, built);
    recipe->exclusions = exclusions;
    recipe->guarded = true;
    free(recipe->untuned);
    recipe->untuned = baseline_list_untuned(builder->baseline, recipe);
    if (done)
        done = stage(builder, recipe, error);
    return done;
}

// The recipe is saved by now, so a failure only leaves the tree to be built again.
static bool build_all_programs(const Baseline *baseline, Error *error) {
    CommandResult ran = {0};
    progress_phase("building the recipe's other programs too");
    bool done = project_rebuild_under(baseline->project, baseline->request, NULL, &ran, error);
    buffer_release(&ran.printed);
    if (!done || !ran.succeeded)
        return done;
    return project_keep_build(baseline->project, error);
}

// The tree's objects depend on the recipe's file, and must not seem older than it.
static bool keep_build(const Baseline *baseline, Error *error) {
    char *path = path_join(baseline->request->recipe, RECIPE_FILE);
    struct timespec before = {.tv_sec = (time_t)baseline->project->rebuilt_at - 1};
    utimensat(AT_FDCWD, path, (const struct timespec[]){before, before}, 0);
    free(path);
    return project_keep_build(baseline->project, error);
}

bool builder_publish(Builder *builder, const Recipe *recipe, const Recipe *replaced, Error *error) {
    const Baseline *baseline = builder->baseline;
    RecipeAddition addition = {.recipe = recipe,
                               .blank = &builder->blank,
                               .replaced = replaced,
                               .names = baseline->request->names};
    int others;
    if (!programs_add(addition, baseline->request->recipe, &others, error))
        return false;
    return others ? build_all_programs(baseline, error) : keep_build(baseline, error);
}

double builder_usual_seconds(const Builder *builder) {
    return builder->replays ? builder->replay.total_seconds
                            : builder->baseline->project->build_seconds;
}

double builder_full_build_seconds(const Builder *builder, const Built *built) {
    double usual = builder->baseline->project->build_seconds;
    if (!builder->replays)
        return fmax(usual, built->seconds);
    // Of the extra work, the links will hardly run in parallel even if the compiles do.
    double serial = builder->replay.total_seconds, parallel = fmin(1, usual / serial);
    double reused = reuses_steps(builder) ? built->reusable_seconds : 0;
    return usual + fmax(0, built->seconds - reused - serial) * (1 + parallel) / 2;
}
