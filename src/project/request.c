#include "project/request.h"

#include "project/project.h"
#include "recipe/recipe.h"
#include "toolchain/compiler.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

void request_release(Request *request) {
    free(request->build);
    free(request->rebuild_hint);
    free(request->recipe);
    free(request->names);
    workloads_release(&request->workloads);
    strings_release(&request->artifacts);
    cluster_options_release(&request->cluster);
    *request = (Request){0};
}

// A recipe that the launcher may find by itself is read from the folder above it. Any other is
// matched by the ends of paths, which works best with short names.
void request_set_recipe(Request *request, const char *folder) {
    char *here = path_current();
    request->recipe = path_resolve(here, folder);
    char *above = path_parent(request->recipe);
    bool findable = text_ends(request->recipe, "/" RECIPE_FOLDER) &&
                    (path_within(above, here) || path_within(here, above));
    request->names = findable ? above : here;
    free(findable ? here : above);
}

CostKind request_quantity(const Request *request) {
    static const CostKind quantities[GOAL_COUNT] = {COST_KIND_TIME, COST_KIND_SIZE,
                                                    COST_KIND_COMPILE_TIME, COST_KIND_ENERGY,
                                                    COST_KIND_WORST_CASE};
    bool printed = request->workloads.metric.text &&
                   (request->goal == GOAL_TIME || request->goal == GOAL_ENERGY);
    return printed ? COST_KIND_METRIC : quantities[request->goal];
}

// A bit for the quantity of the goal, and for that of each bound.
static unsigned quantities_of(const Request *request) {
    unsigned bits = 1U << request_quantity(request);
    for (int i = 0; i < request->bound_count; i++)
        bits |= 1U << request->bounds[i].quantity;
    return bits;
}

// A build is not made quicker by PGO or LTO, whatever limits its speed.
const char *request_typed_build(const Request *request) {
    return request->rebuild_hint ? request->rebuild_hint : request->build;
}

unsigned request_aims(const Request *request) {
    unsigned quantities = quantities_of(request);
    return (quantities >> COST_KIND_TIME && request->goal != GOAL_COMPILE_TIME ? AIM_SPEED : 0U) |
           (quantities & ((1U << COST_KIND_COMPILE_TIME) - 1) ? AIM_SIZE : 0U) |
           (quantities >> COST_KIND_COMPILE_TIME & 1 ? AIM_COMPILE_TIME : 0U);
}

static bool check_bound(const Request *request, const Limit *bound, Error *error) {
    const Metric *metric = &request->workloads.metric;
    if (cost_kind_needs_runs(bound->quantity) && !request->workloads.commands.count)
        return error_set(error, ERROR_USAGE, "--limit '%s' needs a workload; give one by --run",
                         bound->text);
    if (bound->quantity == COST_KIND_METRIC && !metric->text)
        return error_set(error, ERROR_USAGE, "--limit '%s' needs --metric REGEX", bound->text);
    if (bound->quantity == COST_KIND_METRIC && !bound->relative &&
        request->workloads.commands.count > 1)
        return error_set(error, ERROR_USAGE,
                         "--limit '%s' is for one --run; with several, give it as a share of "
                         "today's, such as +3%%",
                         bound->text);
    if (bound->quantity == COST_KIND_METRIC && bound->floor != metric->higher)
        return error_set(
            error, ERROR_USAGE,
            "--limit '%s' points the wrong way: write >= with --higher-is-better, and <= without",
            bound->text);
    return true;
}

bool request_settle(Request *request, Error *error) {
    Workloads *workloads = &request->workloads;
    if (!workloads->commands.count && request->goal != GOAL_SIZE)
        return error_set(error, ERROR_USAGE, "the goal %s needs a workload; give one by --run",
                         goal_names[request->goal]);
    // The quickest build would else be one that hardly optimises.
    if (request->goal == GOAL_COMPILE_TIME && !(quantities_of(request) >> COST_KIND_TIME) &&
        request->bound_count < MOST_BOUNDS)
        limit_parse("time<=+2%", &request->bounds[request->bound_count++], error);
    for (int i = 0; i < request->bound_count; i++)
        if (!check_bound(request, &request->bounds[i], error))
            return false;
    workloads->untimed = !(quantities_of(request) >> COST_KIND_TIME);
    workloads->metered = quantities_of(request) >> COST_KIND_ENERGY & 1;
    return !workloads->metered || meter_open(&workloads->meter, error);
}

static bool is_cxx(const char *file) {
    static const char *const extensions[] = {".cc", ".cpp", ".cxx", ".c++", ".cp",
                                             ".C",  ".CC",  ".CPP", ".CXX", NULL};
    return text_among(path_extension(file), extensions);
}

static bool check_files(const Strings *files, const char *program, Error *error) {
    for (int i = 0; i < files->count; i++) {
        if (!file_exists(files->items[i])) {
            error_set(error, ERROR_USAGE, "there is no source file %s", files->items[i]);
            return error_note(error,
                              "Arguments for the program go after --, and commands in quotes.");
        }
        if (program && hash_stamp(program) == hash_stamp(files->items[i]))
            return error_set(error, ERROR_USAGE,
                             "-o %s would overwrite a source; name another file", program);
    }
    return true;
}

static void add_path(Buffer *command, const char *path, bool as_command) {
    bool bare = as_command ? !strchr(path, '/') : *path == '-' || *path == '@';
    char *word = text_format("%s%s", bare ? "./" : "", path);
    buffer_add_word(command, word);
    free(word);
}

static char *compile_command(const Strings *files, const char *flags, const char *program) {
    bool cxx = false;
    for (int i = 0; i < files->count; i++)
        cxx |= is_cxx(files->items[i]);
    Buffer command = {0};
    // The user's own -O comes later, and so wins.
    buffer_format(&command, "%s -O3", cxx ? CLANGXX : CLANG);
    for (int i = 0; i < files->count; i++) {
        bool c_among_cxx = cxx && text_ends(files->items[i], ".c");
        buffer_add(&command, c_among_cxx ? " -x c" : "");
        add_path(&command, files->items[i], false);
        buffer_add(&command, c_among_cxx ? " -x none" : "");
    }
    if (flags)
        buffer_format(&command, " %s", flags);
    buffer_add(&command, " -o");
    add_path(&command, program, false);
    return buffer_take(&command);
}

bool request_from_files(Request *request, const Strings *files, const char *flags,
                        const char *program, const char *arguments, Error *error) {
    if (!check_files(files, program, error))
        return false;
    const char *first = path_base(files->items[0]);
    char *stem = text_slice(first, (size_t)(path_extension(first) - first));
    // Without -o the program is kept out of the user's folder, where it might overwrite something.
    char *hidden = text_format(PROJECT_FOLDER "/" PROGRAMS_FOLDER "/%s", stem);
    request->build = compile_command(files, flags, program ? program : hidden);
    request->rebuild_hint = compile_command(files, flags, program ? program : stem);
    if (!request->workloads.commands.count) {
        Buffer command = {0};
        add_path(&command, program ? program : hidden, true);
        if (arguments)
            buffer_format(&command, " %s", arguments);
        strings_adopt(&request->workloads.commands, buffer_take(&command));
    }
    free(hidden);
    free(stem);
    return true;
}

bool verdict_is_good(Verdict finding) {
    return finding == VERDICT_GAIN || finding == VERDICT_FITS;
}

bool request_allows_rounding(const Request *request) {
    return request->allowed & (ALLOW_ROUNDING | ALLOW_FAST_MATH);
}

void result_release(Result *result) {
    exclusions_release(&result->exclusions);
    free(result->front);
    free(result->improvements.items);
    for (int i = 0; i < result->hot_count; i++) {
        free(result->hot[i].file);
        free(result->hot[i].function);
    }
    free(result->hot);
    strings_release(&result->stale_decisions);
    compared_release(&result->compared);
}
