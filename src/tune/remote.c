#include "tune/remote.h"

#include "cluster/coordinator.h"
#include "project/edits.h"
#include "recipe/format.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    Tuning *tuning;
    Cluster *cluster;
} Remote;

static bool check_source(const Project *project, const Node *node, Error *error) {
    static const char *const everywhere[] = {"/usr/*", "/opt/*", NULL};
    char *path = path_resolve(node->step.folder, node->call.source);
    bool available =
        !file_exists(path) || text_among(path, everywhere) || path_within(project->root, path);
    if (!available) {
        error_set(error, ERROR_USAGE, "the workers get only this folder, but the build compiles %s",
                  path);
        error_note(error, "Tune from a folder that holds it too, or name that by --send PATH.");
    }
    free(path);
    return available;
}

bool remote_check(const Tuning *tuning, Error *error) {
    const ClusterOptions *cluster = &tuning->request->cluster;
    if (!cluster->wanted || cluster->sent.count)
        return true;
    const Recording *recording = &tuning->baseline.recording;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (node->live && node->call.source && !check_source(tuning->baseline.project, node, error))
            return false;
    return true;
}

static void add_hash(Strings *pairs, const char *name, Hash hash) {
    strings_add(pairs, name);
    strings_adopt(pairs, text_format(HASH_FORMAT, hash));
}

void remote_describe(const Builder *builder, Strings *traits) {
    const Workloads *workloads = &builder->baseline->request->workloads;
    Buffer compilers = {0};
    for (int i = 0; i < COMPILER_COUNT; i++) {
        CompilerKind compiler_kind = (builder->own + (CompilerKind)i) % COMPILER_COUNT;
        if (builder->offers[compiler_kind])
            buffer_format(&compilers, "%s%s", i ? " with " : "",
                          builder->toolchains[compiler_kind].compiler.name);
    }
    strings_add_each(traits, "compiler", compilers.data, NULL);
    buffer_release(&compilers);
    Hash flags = 0, output = 0;
    for (int i = 0; i < builder->blank.source_count; i++)
        flags += hash_text(builder->blank.sources[i].flags, builder->blank.sources[i].name);
    add_hash(traits, "checksum of the build's files and flags", flags);
    bool exact = !workloads->output_match.ignored_count && workloads->output_match.tolerance == 0;
    for (int i = 0; exact && i < workloads->commands.count; i++)
        output = hash_number(output,
                             reference_hash(&builder->baseline->runner.references[i], workloads));
    add_hash(traits, "checksum of the workload's output", output);
}

static void add_profile(Bundle *bundle, const char *name, const char *path) {
    if (path) {
        strings_add(&bundle->members, path);
        strings_add_each(&bundle->notes, name, path, NULL);
    }
}

static Bundle make_bundle(const Tuning *tuning) {
    const Baseline *baseline = &tuning->baseline;
    const Project *project = baseline->project;
    Bundle bundle = {TUNING_TRADE, .whole = tuning->request->workloads.commands.count &&
                                            baseline->runner.method != METHOD_PAIRED};
    strings_add(&bundle.members, project->root);
    strings_add(&bundle.left_out, project->home);
    strings_add_all(&bundle.left_out, &project->compiled);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        add_profile(&bundle, compiler_kind_name(compiler_kind),
                    tuning->analyses.profiles[compiler_kind].path);
    add_profile(&bundle, "profile", tuning->analyses.context_profile.path);
    for (ProfileKind kind = 0; tuning->previous.own && kind < PROFILE_KIND_COUNT; kind++)
        add_profile(&bundle, "profile", tuning->previous.own->profiles[kind].path);
    remote_describe(&tuning->builder, &bundle.notes);
    add_hash(&bundle.notes, "baseline", baseline->content);
    strings_add_each(&bundle.notes, "method", method_name(baseline->runner.method), NULL);
    for (int i = 0; i < tuning->analyses.hot_functions.symbols.count; i++)
        strings_add_each(&bundle.notes, "part", tuning->analyses.hot_functions.symbols.items[i],
                         NULL);
    for (int i = 0; i < tuning->request->limit_count; i++) {
        strings_add(&bundle.notes, "usual");
        strings_adopt(&bundle.notes, text_format("%a", baseline->usual[i]));
    }
    return bundle;
}

static bool has_room(void *self) {
    return cluster_has_room(((Remote *)self)->cluster);
}

static json_t *side_of(const Tuning *tuning, const Point *point) {
    Buffer text = {0};
    if (point->count) {
        Recipe recipe;
        build_space_recipe(&tuning->build_space, point, &recipe);
        recipe_print(&(Recipes){&recipe, 1}, &text);
        recipe_release(&recipe);
    }
    char *name = point_print(&tuning->build_space.space, point);
    json_t *side = json_pack("{s:s,s:s,s:i}", "point", name, "recipe", buffer_text(&text),
                             "decisions", point->count);
    free(name);
    buffer_release(&text);
    return side;
}

static bool send_race_task(void *self, const RaceTask *race_task, Error *error) {
    const Remote *remote = self;
    json_t *seen = json_array();
    for (int i = 0; i < race_task->seen_count; i++)
        json_array_append_new(seen, json_sprintf(HASH_FORMAT, race_task->seen[i]));
    json_t *root = json_pack("{s:o,s:[f,f],s:b,s:o,s:[o,o]}", "tuning",
                             json_sprintf(HASH_FORMAT, remote->tuning->identity), "noise",
                             race_task->noise.squares, race_task->noise.freedom, "parted",
                             race_task->attributed, "seen", seen, "sides",
                             side_of(remote->tuning, &race_task->points[SIDE_A]),
                             side_of(remote->tuning, &race_task->points[SIDE_B]));
    char *text = json_dumps(root, JSON_COMPACT);
    Buffer task = {0};
    buffer_add(&task, text ? text : "");
    bool sent = cluster_send(remote->cluster, &task, error);
    buffer_release(&task);
    free(text);
    json_decref(root);
    return sent;
}

// Returns false for a task of another tuning.
static bool read_task(const Tuning *tuning, json_t *task, RaceResult *report, Noise *noise) {
    const char *identity, *points[2];
    Hash hash;
    return json_unpack(task, "{s:s,s:[FF],s:[{s:s}{s:s}]}", "tuning", &identity, "noise",
                       &noise->squares, &noise->freedom, "sides", "point", &points[SIDE_A], "point",
                       &points[SIDE_B]) == 0 &&
           hash_parse(identity, &hash) && hash == tuning->identity &&
           point_parse(&tuning->build_space.space, points[SIDE_A], &report->points[SIDE_A]) &&
           point_parse(&tuning->build_space.space, points[SIDE_B], &report->points[SIDE_B]);
}

static bool is_between(double number, double least, double most) {
    return number >= least && number <= most;
}

static const double longest_seconds = 1e7, greatest_cost = 1e100;

static bool read_built(const Tuning *tuning, json_t *side, Built *built) {
    const char *binary;
    int failed;
    double effort;
    if (json_unpack(side, "{s:s,s:b,s:F}", "binary", &binary, "failed", &failed, "effort",
                    &effort) != 0)
        return false;
    *built = (Built){failed, .seconds = effort * builder_usual_seconds(&tuning->builder)};
    return hash_parse(binary, &built->binary) && (failed || built->binary) &&
           is_between(built->seconds, 0, longest_seconds);
}

typedef struct {
    json_t *pairs;
    size_t next;
    bool from_baseline; // side A is the baseline
} PairReader;

static bool read_pair(void *context, int workload, Pair *pair, Error *error) {
    (void)workload;
    PairReader *reader = context;
    json_t *shares;
    int fault, faulty;
    bool valid =
        json_unpack(json_array_get(reader->pairs, reader->next++), "{s:[FF!],s:F,s:o,s:i,s:i}",
                    "costs", &pair->costs[SIDE_A], &pair->costs[SIDE_B], "seconds", &pair->seconds,
                    "shares", &shares, "fault", &fault, "faulty", &faulty) == 0 &&
        is_between(pair->seconds, 0, longest_seconds) && fault >= 0 && fault < REJECTION_COUNT &&
        (!fault || faulty == SIDE_B || (faulty == SIDE_A && !reader->from_baseline));
    for (size_t side = SIDE_A; valid && side <= SIDE_B; side++) {
        valid = fault || (pair->costs[side] > 0 && pair->costs[side] < greatest_cost);
        for (size_t part = 0; valid && part < MOST_PARTS; part++) {
            pair->shares[side][part] =
                json_number_value(json_array_get(json_array_get(shares, side), part));
            valid = is_between(pair->shares[side][part], 0, 2);
        }
    }
    if (!valid)
        return error_set(error, ERROR_USAGE, "a pair of runs is missing, or impossible");
    pair->fault.rejection = (Rejection)fault;
    pair->faulty = faulty == SIDE_A ? SIDE_A : SIDE_B;
    return true;
}

static bool read_answer(const Tuning *tuning, json_t *answer, Noise noise, RaceResult *report,
                        Error *error) {
    json_t *sides[2];
    PairReader reader = {.from_baseline = !report->points[SIDE_A].count};
    if (json_unpack(answer, "{s:[oo!],s:F,s:o}", "sides", &sides[SIDE_A], &sides[SIDE_B], "seconds",
                    &report->seconds, "pairs", &reader.pairs) != 0 ||
        !json_is_array(reader.pairs) || !is_between(report->seconds, 0, longest_seconds) ||
        !read_built(tuning, sides[SIDE_A], &report->built[SIDE_A]) ||
        !read_built(tuning, sides[SIDE_B], &report->built[SIDE_B]) ||
        (reader.from_baseline && report->built[SIDE_A].failed))
        return error_set(error, ERROR_USAGE, "it does not tell of two builds and a race");
    report->raced = json_array_size(reader.pairs) > 0;
    if (!report->raced)
        return true;
    const Subject *subject = &tuning->subject;
    PairSource source = {read_pair, &reader, subject->workload_count, &report->timings,
                         subject->exact};
    return compare_race(&source, noise, &report->verdict, &report->won, error);
}

static json_t *parse(const Envelope *envelope) {
    return json_loadb(buffer_text(&envelope->body), envelope->body.size, 0, NULL);
}

static void count(ClusterStats *cluster_stats, const Received *received, const RaceResult *report,
                  json_t *answer) {
    cluster_stats->tasks++;
    cluster_stats->working +=
        report->seconds +
        fmin(longest_seconds, fabs(json_number_value(json_object_get(answer, "opening"))));
    cluster_stats->sent += (double)received->task.body.size;
    cluster_stats->received += (double)received->answer.body.size;
}

static bool receive(void *self, bool patient, RaceResult *report, Error *error) {
    const Remote *remote = self;
    const Received *received = cluster_receive(remote->cluster, patient, error);
    if (received && received->kind == RECEIVED_IDLE)
        report->kind = RACE_RESULT_IDLE;
    if (!received || received->kind <= RECEIVED_IDLE)
        return received != NULL;
    json_t *task = parse(&received->task), *answer = parse(&received->answer);
    Noise noise;
    Error fault;
    bool going = true;
    report->id = received->task.id;
    if (!read_task(remote->tuning, task, report, &noise))
        cluster_settle(remote->cluster);
    else if (received->kind == RECEIVED_UNFINISHED)
        report->kind = RACE_RESULT_UNFINISHED;
    else if (read_answer(remote->tuning, answer, noise, report, &fault))
        report->kind = RACE_RESULT_FINISHED;
    else
        going = cluster_reject(remote->cluster, fault.message, error);
    if (report->kind == RACE_RESULT_FINISHED)
        count(&remote->tuning->cluster_stats, received, report, answer);
    json_decref(answer);
    json_decref(task);
    return going;
}

static void settle(void *self) {
    cluster_settle(((Remote *)self)->cluster);
}

bool remote_search(Tuning *tuning, Error *error) {
    Search *search = &tuning->search;
    double started = clock_now();
    Bundle bundle = make_bundle(tuning);
    char *folder = path_join(tuning->baseline.project->home, "cluster");
    Remote remote = {tuning, cluster_open(&tuning->request->cluster, &bundle, folder, error)};
    Executor executor = {&remote, has_room, send_race_task, receive, settle};
    search->options.executor = &executor;
    bool done = remote.cluster != NULL;
    if (done)
        done = builder_check_edits(&tuning->builder, error);
    if (done)
        done = search_run(search, error);
    search->options.executor = NULL;
    if (done && search->proposed && !history_search_stats(&search->history).candidates)
        done = cluster_was_idle(remote.cluster, error);
    cluster_close(remote.cluster, !done);
    tuning->cluster_stats.seconds = clock_now() - started;
    free(folder);
    bundle_release(&bundle);
    return done;
}
