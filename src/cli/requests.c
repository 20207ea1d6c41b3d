#include "cli/requests.h"

#include "cli/parse.h"
#include "experience/database.h"
#include "project/quick_form.h"
#include "proposers/experience.h"
#include "proposers/strategies.h"
#include "recipe/recipe.h"
#include "toolchain/compiler.h"
#include "util/memory.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double default_budget = 300;

enum { MOST_PATTERNS = 256, LONGEST_PATTERN = 4096 };
enum { MOST_SIMULATED = 1000000, MOST_SIMULATED_WORKERS = 4096 };

static bool read_statuses(const Settings *settings, Workloads *workloads, Error *error) {
    Strings texts = {0};
    settings_get_all(settings, "expect-status", &texts);
    workloads->statuses[0] = !texts.count;
    bool read = true;
    for (int i = 0; read && i < texts.count; i++) {
        long status = 0;
        read = parse_number("expect-status", texts.items[i], 0, 255, &status, error);
        if (read)
            workloads->statuses[(unsigned char)status] = true;
    }
    strings_release(&texts);
    return read;
}

static bool add_pattern(OutputMatch *output_match, const char *pattern, Error *error) {
    if (strlen(pattern) > LONGEST_PATTERN)
        return error_set(error, ERROR_USAGE, "it is longer than the limit of %d bytes; shorten it",
                         LONGEST_PATTERN);
    return output_match_ignore(output_match, pattern, error);
}

static bool add_ignored_patterns(OutputMatch *output_match, const Strings *patterns, Error *error) {
    if (patterns->count > MOST_PATTERNS)
        return error_set(error, ERROR_USAGE, "there are more than %d of --ignore; join some with |",
                         MOST_PATTERNS);
    for (int i = 0; i < patterns->count; i++)
        if (!add_pattern(output_match, patterns->items[i], error))
            return error_context(error, "--ignore");
    return true;
}

static bool read_output_match(const Settings *settings, OutputMatch *output_match, Error *error) {
    const char *tolerance = settings_get(settings, "tolerance");
    if (tolerance) {
        char *end;
        output_match->tolerance = strtod(tolerance, &end);
        if (*end || !(output_match->tolerance >= 0 && output_match->tolerance < 1))
            return parse_refuse("tolerance", tolerance,
                                "a share from 0 to below 1, such as 1e-6 or 0.01", error);
    }
    Strings patterns = {0};
    settings_get_all(settings, "ignore", &patterns);
    bool read = add_ignored_patterns(output_match, &patterns, error);
    strings_release(&patterns);
    return read;
}

static bool read_metric(const Settings *settings, Workloads *workloads, Error *error) {
    const char *pattern = settings_get(settings, "metric");
    bool higher = settings_is_on(settings, "higher-is-better");
    if (!pattern && higher)
        return error_set(error, ERROR_USAGE, "--higher-is-better needs --metric REGEX");
    if (!pattern)
        return true;
    // The metric's line differs from run to run, so outputs are compared without it.
    if (!add_pattern(&workloads->output_match, pattern, error))
        return error_context(error, "--metric");
    if (!metric_init(&workloads->metric, pattern, higher, error))
        return error_context(error, "--metric");
    return true;
}

static bool read_method(const Settings *settings, Workloads *workloads, Error *error) {
    const char *method = settings_get(settings, "method");
    if (!method)
        return true;
    workloads->method = method_named(method);
    if (workloads->method != METHOD_AUTOMATIC)
        return true;
    return parse_refuse("method", method, "paired, interleaved or alternating", error);
}

bool requests_workloads(const Settings *settings, Workloads *workloads, Error *error) {
    if (!read_method(settings, workloads, error))
        return false;
    workloads->prepare = settings_get(settings, "prepare");
    workloads->serve = settings_get(settings, "serve");
    workloads->ready = settings_get(settings, "ready");
    workloads->kind = workloads->serve ? KIND_SERVER : NULL;
    if (workloads->ready && !workloads->serve)
        return error_set(error, ERROR_USAGE, "--ready needs --serve CMD");
    workloads->meter.command = settings_get(settings, "meter");
    settings_get_all(settings, "output", &workloads->outputs);
    if (workloads->outputs.count > MOST_OUTPUTS)
        return error_set(error, ERROR_USAGE,
                         "there are more than %d --output files; have the workload print their "
                         "checksums instead",
                         MOST_OUTPUTS);
    if (!read_statuses(settings, workloads, error))
        return false;
    if (!read_metric(settings, workloads, error))
        return false;
    return read_output_match(settings, &workloads->output_match, error);
}

// Advances `*at` past a number and its unit, and returns the seconds, or 0 if they are invalid.
// Only the last number may lack a unit.
static double take_duration(const char **at) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},     {"s", 1},       {"sec", 1},     {"seconds", 1},
                 {"m", 60},   {"min", 60},    {"minute", 60}, {"minutes", 60},
                 {"h", 3600}, {"hour", 3600}, {"hours", 3600}};
    char *unit;
    double number = strtod(*at, &unit);
    unit += strspn(unit, " ");
    size_t length = strcspn(unit, "0123456789 ");
    *at = unit + length + strspn(unit + length, " ");
    if (!length && **at)
        return 0;
    for (int i = 0; i < COUNT(units); i++)
        if (strlen(units[i].name) == length && strncasecmp(unit, units[i].name, length) == 0)
            return number * units[i].seconds;
    return 0;
}

bool requests_budget(const Settings *settings, double *seconds, Error *error) {
    const char *text = settings_get(settings, "budget");
    if (!text)
        return true;
    *seconds = 0;
    for (const char *at = text; *at;) {
        double part = take_duration(&at);
        if (!(part > 0 && isfinite(part)))
            return parse_refuse("budget", text, "a time such as 90s, 5m or 1h30m", error);
        *seconds += part;
    }
    return true;
}

static bool read_strategy(const Settings *settings, int count, const Strategy **strategy,
                          Error *error) {
    const char *names[MOST_STRATEGIES + 1] = {0};
    for (int i = 0; i < count; i++)
        names[i] = strategies[i].name;
    int index = 0;
    if (!parse_one(settings, "strategy", names, &index, error))
        return false;
    *strategy = &strategies[index];
    return true;
}

// Copies the strategy, and leaves out the proposers that --without names.
static bool read_own_strategy(const Settings *settings, int count, Strategy *own, Error *error) {
    const Strategy *strategy;
    if (!read_strategy(settings, count, &strategy, error))
        return false;
    const char *names[MOST_PROPOSERS] = {0};
    for (int i = 0; i < MOST_PROPOSERS; i++)
        names[i] = strategy->proposers[i].name;
    unsigned left_out = 0;
    if (!parse_some(settings, "without", names, &left_out, error))
        return false;
    *own = (Strategy){.name = strategy->name, .presets_first = strategy->presets_first};
    for (int i = 0, kept = 0; names[i]; i++)
        if (!(left_out >> i & 1))
            own->proposers[kept++] = strategy->proposers[i];
    return true;
}

static bool read_goal(const Settings *settings, const Goal **goal, Error *error) {
    Strings names = {0};
    goal_list_names(&names);
    int index = goal_index(goal_default());
    bool read = parse_one(settings, "goal", (const char *const *)names.items, &index, error);
    strings_release(&names);
    *goal = goals[index];
    return read;
}

// other-machines changes no build, so it stays out of `allowed`, and so of a tuning's identity.
static bool read_allowances(const Settings *settings, unsigned *allowed, bool *other_machines,
                            Error *error) {
    Strings words = {0};
    for (const char *const *word = allowance_words; *word; word++)
        strings_add(&words, *word);
    unsigned last = 1U << (unsigned)words.count;
    strings_add(&words, "other-machines");
    bool read = parse_some(settings, "allow", (const char *const *)words.items, allowed, error);
    *other_machines = *allowed & last;
    *allowed &= ~last;
    strings_release(&words);
    return read;
}

static bool read_search(const Settings *settings, Request *request, Error *error) {
    bool lenient;
    long evals = 0;
    if (!read_goal(settings, &request->goal, error))
        return false;
    if (!read_own_strategy(settings, strategy_count, &request->strategy, error))
        return false;
    if (!parse_whole(settings, "evals", 1, INT_MAX, &evals, error))
        return false;
    if (!parse_jobs(settings, &request->jobs, error))
        return false;
    if (!parse_seed(settings, &request->seed, error))
        return false;
    if (!read_allowances(settings, &request->allowed, &lenient, error))
        return false;
    request->no_experience =
        settings_is_on(settings, "no-experience") || text_equal(getenv(EXPERIENCE_VARIABLE), "off");
    request->evals = (int)evals;
    request->budget = evals ? INFINITY : default_budget;
    request->has_default_budget = !evals && !settings_get(settings, "budget");
    if (!requests_budget(settings, &request->budget, error))
        return false;
    return parse_cluster(settings, lenient, &request->cluster, error);
}

static bool read_limits(const Settings *settings, Request *request, Error *error) {
    for (int i = 0; i + 1 < settings->pairs.count; i += 2) {
        if (!text_equal(settings->pairs.items[i], "limit"))
            continue;
        if (request->limit_count == MOST_LIMITS)
            return error_set(error, ERROR_USAGE,
                             "there are more than %d of --limit; one for each quantity is enough",
                             MOST_LIMITS);
        if (!limit_parse(settings->pairs.items[i + 1], &request->limits[request->limit_count++],
                         error))
            return false;
    }
    return true;
}

static bool read_build(const Settings *settings, Request *request, Error *error) {
    const char *build = settings_get(settings, "build");
    const char *first_file = settings_get(settings, "file");
    const char *flags = settings_get(settings, "flags");
    const char *program = settings_get(settings, "program");
    const char *arguments = settings_get(settings, "args");
    if (build && (first_file || flags || program || arguments)) {
        error_set(error, ERROR_USAGE, "--build does not go with %s",
                  first_file ? first_file : "--flags, -o or arguments after --");
        return error_note(
            error, "Give either --build and --run, each command in quotes, or source files.");
    }
    if (build) {
        request->build = text_copy(build);
        return true;
    }
    if (request->workloads.commands.count && (arguments || !program)) {
        error_set(error, ERROR_USAGE,
                  "with source files, --run needs -o PROGRAM to run, and takes the place of "
                  "arguments after --");
        return error_note(error, "As in: honecc tune main.c -o app --run './app < input'");
    }
    Strings files = {0};
    settings_get_all(settings, "file", &files);
    bool read = request_from_files(request, &files, flags, program, arguments, error);
    strings_release(&files);
    return read;
}

bool requests_are_complete(const Settings *settings) {
    return settings_get(settings, "file") ||
           (settings_get(settings, "build") && settings_get(settings, "run"));
}

bool requests_request(const Settings *settings, bool runs, Request *request, Error *error) {
    *request = (Request){.clean = settings_get(settings, "clean"),
                         .check = settings_get(settings, "check"),
                         .model = settings_get(settings, "model")};
    const Goal *goal = goal_named(settings_get(settings, "goal"));
    bool is_for_size = goal && goal_counts_bytes(goal);
    bool needs_workload = runs && !is_for_size;
    if (!requests_are_complete(settings) && (needs_workload || !settings_get(settings, "build"))) {
        error_set(error, ERROR_USAGE, "there is no %s, here or in " INI_FILE,
                  settings_get(settings, "build") ? "--run" : "--build");
        return error_note(error, "As in: --build 'make -B CC=" CLANG "' --run './app input'");
    }
    const char *recipe = settings_get(settings, "recipe");
    request_set_recipe(request, recipe ? recipe : RECIPE_FOLDER);
    settings_get_all(settings, "artifact", &request->artifacts);
    settings_get_all(settings, "run", &request->workloads.commands);
    if (request->workloads.commands.count > MOST_WORKLOADS)
        return error_set(error, ERROR_USAGE,
                         "there are more than %d --run commands; join some with &&",
                         MOST_WORKLOADS);
    if (!requests_workloads(settings, &request->workloads, error))
        return false;
    if (!read_search(settings, request, error))
        return false;
    if (!read_limits(settings, request, error))
        return false;
    if (request->workloads.serve && !request->workloads.commands.count)
        return error_set(error, ERROR_USAGE, "--serve needs a client; give one by --run");
    return read_build(settings, request, error);
}

bool requests_offload(const Settings *settings, Request *request, Error *error) {
    if (!requests_request(settings, true, request, error))
        return false;
    request->workloads.method = METHOD_ALTERNATING;
    return read_own_strategy(settings, GENERAL_STRATEGIES, &request->strategy, error);
}

bool requests_cl_options(const Settings *settings, ClOptions *cl_options, Error *error) {
    SearchOptions *search = &cl_options->search;
    long evals = 0;
    if (!requests_workloads(settings, &cl_options->workloads, error))
        return false;
    if (!read_strategy(settings, GENERAL_STRATEGIES, &search->strategy, error))
        return false;
    if (!parse_whole(settings, "evals", 1, INT_MAX, &evals, error))
        return false;
    if (!parse_jobs(settings, &search->workers, error))
        return false;
    if (!parse_seed(settings, &search->seed, error))
        return false;
    search->evals = (int)evals;
    cl_options->workloads.method = METHOD_ALTERNATING;
    cl_options->bounded = evals || settings_get(settings, "budget");
    cl_options->budget = evals ? INFINITY : default_budget;
    return requests_budget(settings, &cl_options->budget, error);
}

static bool read_noise(const Settings *settings, double *noise, Error *error) {
    const char *text = settings_get(settings, "noise");
    if (!text)
        return true;
    char *end;
    *noise = strtod(text, &end);
    if (*end || !(*noise >= 0 && *noise <= 1))
        return parse_refuse("noise", text, "a share from 0 to 1, such as 0.05", error);
    return true;
}

bool requests_simulation(const Settings *settings, Simulation *simulation, Error *error) {
    *simulation = (Simulation){0};
    bool timed = settings_get(settings, "time") != NULL;
    long evals = timed ? MOST_SIMULATED : 100;
    long workers = timed ? 1 : 0;
    long repeats = 20, time = 0;
    if (!read_noise(settings, &simulation->noise, error))
        return false;
    if (!read_own_strategy(settings, GENERAL_STRATEGIES, &simulation->strategy, error))
        return false;
    if (!parse_whole(settings, "evals", 1, MOST_SIMULATED, &evals, error))
        return false;
    if (!parse_whole(settings, "repeats", 1, MOST_SIMULATED, &repeats, error))
        return false;
    if (!parse_whole(settings, "workers", 1, MOST_SIMULATED_WORKERS, &workers, error))
        return false;
    if (!parse_whole(settings, "time", 1, MOST_SIMULATED, &time, error))
        return false;
    simulation->workers = (int)workers;
    simulation->time = timed ? (double)time : INFINITY;
    simulation->evals = (int)evals;
    simulation->repeats = (int)repeats;
    return parse_seed(settings, &simulation->seed, error);
}
