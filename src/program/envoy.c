#include "program/envoy.h"

#include "base/file.h"
#include "base/path.h"
#include "base/stop.h"
#include "cluster/cluster.h"
#include "program/edits.h"
#include "recipe/format.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    Tuning *tuning;
    Cluster *cluster;
} Envoy;

bool envoy_check(const Tuning *tuning, Error *error) {
    static const char *const everywhere[] = {"/usr/*", "/opt/*", NULL};
    const Recording *recording = &tuning->baseline.recording;
    const Strings *sent = &tuning->request->cluster.sent;
    bool sound = true;
    for (const Node *node = recording->nodes; tuning->request->cluster.wanted && !sent->count &&
                                              sound && node < recording->nodes + recording->count;
         node++) {
        char *path = node->live && node->call.source
                         ? path_resolve(node->step.folder, node->call.source)
                         : NULL;
        sound = !path || !file_exists(path) || text_among(path, everywhere) ||
                path_within(tuning->baseline.project->root, path);
        if (!sound) {
            error_set(error, ERROR_USAGE,
                      "the workers get only this folder, but the build compiles %s", path);
            error_note(error, "Tune from a folder that holds it too, or name that by --send PATH.");
        }
        free(path);
    }
    return sound;
}

static void add_hash(Strings *pairs, const char *name, Hash hash) {
    strings_add(pairs, name);
    strings_adopt(pairs, text_format(HASH_FORMAT, hash));
}

void envoy_describe(const Tuning *tuning, Strings *traits) {
    const Factory *factory = &tuning->factory;
    const Workloads *workloads = &tuning->request->workloads;
    Buffer compilers = {0};
    for (int i = 0; i < FAMILY_COUNT; i++) {
        Family family = (factory->own + (Family)i) % FAMILY_COUNT;
        if (factory->offers[family])
            buffer_format(&compilers, "%s%s", i ? " with " : "",
                          factory->toolchains[family].compiler.name);
    }
    strings_add_each(traits, "compiler", compilers.data, NULL);
    buffer_release(&compilers);
    Hash flags = 0, output = 0;
    for (int i = 0; i < factory->blank.source_count; i++)
        flags += hash_text(factory->blank.sources[i].flags, factory->blank.sources[i].name);
    add_hash(traits, "checksum of the build's files and flags", flags);
    bool exact = !workloads->likeness.ignored_count && workloads->likeness.tolerance == 0;
    for (int i = 0; exact && i < workloads->commands.count; i++)
        output =
            hash_number(output, reference_hash(&tuning->baseline.arena.references[i], workloads));
    add_hash(traits, "checksum of the workload's output", output);
}

static void add_profile(Kit *kit, const char *name, const char *path) {
    if (path) {
        strings_add(&kit->members, path);
        strings_add_each(&kit->notes, name, path, NULL);
    }
}

static Kit make_kit(const Tuning *tuning) {
    const Baseline *baseline = &tuning->baseline;
    const Project *project = baseline->project;
    Kit kit = {TUNING_TRADE, .whole = tuning->request->workloads.commands.count &&
                                      baseline->arena.method != METHOD_PAIRED};
    strings_add(&kit.members, project->root);
    strings_add(&kit.left_out, project->home);
    strings_add_all(&kit.left_out, &project->compiled);
    for (Family family = 0; family < FAMILY_COUNT; family++)
        add_profile(&kit, family_name(family), tuning->profiles[family].path);
    add_profile(&kit, "earlier", tuning->earlier.own ? tuning->earlier.own->profile : NULL);
    envoy_describe(tuning, &kit.notes);
    add_hash(&kit.notes, "baseline", baseline->content);
    strings_add_each(&kit.notes, "paired", baseline->arena.method == METHOD_PAIRED ? "yes" : "no",
                     NULL);
    for (int i = 0; i < tuning->survey.symbols.count; i++)
        strings_add_each(&kit.notes, "part", tuning->survey.symbols.items[i], NULL);
    for (int i = 0; i < tuning->request->bound_count; i++) {
        strings_add(&kit.notes, "usual");
        strings_adopt(&kit.notes, text_format("%a", baseline->usual[i]));
    }
    return kit;
}

static bool has_room(void *self) {
    return cluster_has_room(((Envoy *)self)->cluster);
}

static json_t *side_of(const Tuning *tuning, const Point *point) {
    Buffer text = {0};
    if (point->count) {
        Recipe recipe;
        choices_recipe(&tuning->choices, point, &recipe);
        format_print(&(Recipes){&recipe, 1}, &text);
        recipe_release(&recipe);
    }
    char *name = point_print(&tuning->choices.space, point);
    json_t *side = json_pack("{s:s,s:s,s:i}", "point", name, "recipe", buffer_text(&text),
                             "decisions", point->count);
    free(name);
    buffer_release(&text);
    return side;
}

static bool send_mission(void *self, const Mission *mission, Error *error) {
    const Envoy *envoy = self;
    json_t *seen = json_array();
    for (int i = 0; i < mission->seen_count; i++)
        json_array_append_new(seen, json_sprintf(HASH_FORMAT, mission->seen[i]));
    json_t *root =
        json_pack("{s:o,s:[f,f],s:b,s:o,s:[o,o]}", "tuning",
                  json_sprintf(HASH_FORMAT, envoy->tuning->identity), "noise",
                  mission->noise.squares, mission->noise.freedom, "parted", mission->parted, "seen",
                  seen, "sides", side_of(envoy->tuning, &mission->points[SIDE_A]),
                  side_of(envoy->tuning, &mission->points[SIDE_B]));
    char *text = json_dumps(root, JSON_COMPACT);
    Buffer task = {0};
    buffer_add(&task, text ? text : "");
    bool sent = cluster_send(envoy->cluster, &task, error);
    buffer_release(&task);
    free(text);
    json_decref(root);
    return sent;
}

// False for a task of another tuning.
static bool read_task(const Tuning *tuning, json_t *task, Report *report, Noise *noise) {
    const char *identity, *points[2];
    Hash hash;
    return json_unpack(task, "{s:s,s:[FF],s:[{s:s}{s:s}]}", "tuning", &identity, "noise",
                       &noise->squares, &noise->freedom, "sides", "point", &points[SIDE_A], "point",
                       &points[SIDE_B]) == 0 &&
           hash_parse(identity, &hash) && hash == tuning->identity &&
           point_parse(&tuning->choices.space, points[SIDE_A], &report->points[SIDE_A]) &&
           point_parse(&tuning->choices.space, points[SIDE_B], &report->points[SIDE_B]);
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
    *built = (Built){failed, .seconds = effort * factory_usual_seconds(&tuning->factory)};
    return hash_parse(binary, &built->binary) && (failed || built->binary) &&
           is_between(built->seconds, 0, longest_seconds);
}

typedef struct {
    json_t *pairs;
    size_t next;
    bool from_baseline; // side A is that
} Rerun;

static bool read_pair(void *context, int workload, Pair *pair, Error *error) {
    (void)workload;
    Rerun *rerun = context;
    json_t *shares;
    int fault, faulty;
    bool sound =
        json_unpack(json_array_get(rerun->pairs, rerun->next++), "{s:[FF!],s:F,s:o,s:i,s:i}",
                    "costs", &pair->costs[SIDE_A], &pair->costs[SIDE_B], "seconds", &pair->seconds,
                    "shares", &shares, "fault", &fault, "faulty", &faulty) == 0 &&
        is_between(pair->seconds, 0, longest_seconds) && fault >= 0 && fault < REJECTION_COUNT &&
        (!fault || faulty == SIDE_B || (faulty == SIDE_A && !rerun->from_baseline));
    for (size_t side = SIDE_A; sound && side <= SIDE_B; side++) {
        sound = fault || (pair->costs[side] > 0 && pair->costs[side] < greatest_cost);
        for (size_t part = 0; sound && part < MOST_PARTS; part++) {
            pair->shares[side][part] =
                json_number_value(json_array_get(json_array_get(shares, side), part));
            sound = is_between(pair->shares[side][part], 0, 2);
        }
    }
    if (!sound)
        return error_set(error, ERROR_USAGE, "a pair of runs is missing, or impossible");
    pair->fault.rejection = (Rejection)fault;
    pair->faulty = faulty == SIDE_A ? SIDE_A : SIDE_B;
    return true;
}

static bool read_answer(const Tuning *tuning, json_t *answer, Noise noise, Report *report,
                        Error *error) {
    json_t *sides[2];
    Rerun rerun = {.from_baseline = !report->points[SIDE_A].count};
    if (json_unpack(answer, "{s:[oo!],s:F,s:o}", "sides", &sides[SIDE_A], &sides[SIDE_B], "seconds",
                    &report->seconds, "pairs", &rerun.pairs) != 0 ||
        !json_is_array(rerun.pairs) || !is_between(report->seconds, 0, longest_seconds) ||
        !read_built(tuning, sides[SIDE_A], &report->built[SIDE_A]) ||
        !read_built(tuning, sides[SIDE_B], &report->built[SIDE_B]) ||
        (rerun.from_baseline && report->built[SIDE_A].failed))
        return error_set(error, ERROR_USAGE, "it does not tell of two builds and a race");
    report->raced = json_array_size(rerun.pairs) > 0;
    const Subject *subject = &tuning->subject;
    return !report->raced || referee_race(&(Match){read_pair, &rerun, subject->workload_count,
                                                   &report->timings, subject->exact},
                                          noise, &report->verdict, &report->won, error);
}

static json_t *parse(const Parcel *parcel) {
    return json_loadb(buffer_text(&parcel->body), parcel->body.size, 0, NULL);
}

static void count(Labour *labour, const Delivery *delivery, const Report *report, json_t *answer) {
    labour->tasks++;
    labour->working +=
        report->seconds +
        fmin(longest_seconds, fabs(json_number_value(json_object_get(answer, "opening"))));
    labour->sent += (double)delivery->task.body.size;
    labour->received += (double)delivery->answer.body.size;
}

static bool receive(void *self, bool patient, Report *report, Error *error) {
    const Envoy *envoy = self;
    const Delivery *delivery = cluster_receive(envoy->cluster, patient, error);
    if (delivery && delivery->kind == DELIVERY_IDLE)
        report->kind = REPORT_IDLE;
    if (!delivery || delivery->kind <= DELIVERY_IDLE)
        return delivery != NULL;
    json_t *task = parse(&delivery->task), *answer = parse(&delivery->answer);
    Noise noise;
    Error fault;
    bool going = true;
    report->id = delivery->task.id;
    if (!read_task(envoy->tuning, task, report, &noise))
        cluster_settle(envoy->cluster);
    else if (delivery->kind == DELIVERY_UNFINISHED)
        report->kind = REPORT_UNFINISHED;
    else if (read_answer(envoy->tuning, answer, noise, report, &fault))
        report->kind = REPORT_FINISHED;
    else
        going = cluster_reject(envoy->cluster, fault.message, error);
    if (report->kind == REPORT_FINISHED)
        count(&envoy->tuning->labour, delivery, report, answer);
    json_decref(answer);
    json_decref(task);
    return going;
}

static void settle(void *self) {
    cluster_settle(((Envoy *)self)->cluster);
}

bool envoy_search(Tuning *tuning, Error *error) {
    Search *search = &tuning->search;
    double started = clock_now();
    Kit kit = make_kit(tuning);
    char *folder = path_join(tuning->baseline.project->home, "cluster");
    Envoy envoy = {tuning, cluster_open(&tuning->request->cluster, &kit, folder, error)};
    Executor executor = {&envoy, has_room, send_mission, receive, settle};
    search->options.executor = &executor;
    bool done = envoy.cluster && edits_check(&tuning->factory, error) && search_run(search, error);
    search->options.executor = NULL;
    if (done && search->proposed && !history_tally(&search->history).candidates)
        done = cluster_was_idle(envoy.cluster, error);
    cluster_close(envoy.cluster, !done);
    tuning->labour.seconds = clock_now() - started;
    free(folder);
    kit_release(&kit);
    return done;
}
