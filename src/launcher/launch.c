#include "launcher/launch.h"

#include "elf/trailer.h"
#include "guard/guard.h"
#include "launcher/warn_once.h"
#include "link/link.h"
#include "optimise/pgo.h"
#include "optimise/planner.h"
#include "optimise/split.h"
#include "recipe/folder.h"
#include "toolchain/compiler.h"
#include "toolchain/invocation.h"
#include "toolchain/response_file.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// This path stands for the scratch folder while it is not yet known that one is needed.
#define NO_SCRATCH "/nonexistent"

typedef struct {
    CompilerCommand call;
    char *working_folder;
    char *folder;           // the recipe's
    char *project;          // the folder that the recipe's names are relative to
    bool foreign;           // the recipe was named by hand, and may have come from another tree
    Recipes recipes;        // without those that have been found not to fit
    CompilerCommand *parts; // the simple calls (see call_split)
    Plan *plans;            // one for each part
    int count;
} Launch;

static char *nearest_recipe(const Launch *launch) {
    char *found = NULL;
    if (launch->call.source) {
        char *source = path_resolve(launch->working_folder, launch->call.source);
        char *above = path_parent(source);
        found = recipe_search(above);
        free(above);
        free(source);
    }
    const char *start = getenv(START_VARIABLE);
    if (!found)
        found = recipe_search(launch->working_folder);
    if (!found && start)
        found = recipe_search(start);
    return found;
}

// Even a warning from honecc could change what a configure script concludes from its probe.
static bool is_configure_probe(const Launch *launch) {
    const char *source = launch->call.source, *output = launch->call.output;
    return (source && text_starts(path_base(source), "conftest.")) ||
           (output && text_starts(path_base(output), "conftest")) ||
           strstr(launch->working_folder, "/CMakeFiles/") ||
           strstr(launch->working_folder, "/meson-private");
}

static bool load_recipe(Launch *launch) {
    const char *named = getenv(RECIPE_VARIABLE), *project = getenv(PROJECT_VARIABLE);
    if (text_equal(named, "off") || is_configure_probe(launch))
        return false;
    bool is_named = named && *named;
    launch->foreign = is_named && !project;
    launch->folder =
        is_named ? path_resolve(launch->working_folder, named) : nearest_recipe(launch);
    if (!launch->folder)
        return false;
    launch->project = project ? text_copy(project) : path_parent(launch->folder);
    Error error;
    if (recipes_load(launch->folder, &launch->recipes, &error) == RECIPE_LOADED)
        return true;
    warn_once("building without the recipe: %s", error.message);
    return false;
}

static bool ends_in_components(const char *path, const char *name) {
    size_t path_length = strlen(path), name_length = strlen(name);
    return name_length < path_length && text_ends(path, name) &&
           path[path_length - name_length - 1] == '/';
}

// Returns the recipe's source with the longest name that `path` ends in, or NULL.
static const RecipeFile *find_by_ending(const Recipe *recipe, const char *path, Hash flags) {
    const RecipeFile *found = NULL;
    size_t longest = 0;
    for (int i = 0; i < recipe->source_count; i++) {
        const char *name = recipe->sources[i].name;
        while (text_starts(name, "../"))
            name += strlen("../");
        size_t length = strlen(name);
        if (recipe->sources[i].flags == flags && length > longest &&
            ends_in_components(path, name)) {
            found = &recipe->sources[i];
            longest = length;
        }
    }
    return found;
}

static const RecipeFile *find_source(const Launch *launch, const Recipe *recipe,
                                     const CompilerCommand *part) {
    char *path = path_resolve(launch->working_folder, part->source);
    char *name = path_relative(launch->project, path);
    const RecipeFile *found = recipe_find(recipe->sources, recipe->source_count, name, part->flags);
    bool in_own_project =
        path_within(launch->project, path) && text_ends(launch->folder, "/" RECIPE_FOLDER);
    if (!found && launch->foreign && !in_own_project)
        found = find_by_ending(recipe, path, part->flags);
    free(name);
    free(path);
    return found;
}

static const RecipeFile *find_recipe_file(const Launch *launch, const Recipe *recipe,
                                          const CompilerCommand *part) {
    if (part->links)
        return recipe_find(recipe->links, recipe->link_count, path_base(part->output), part->flags);
    return call_is_compile(part) ? find_source(launch, recipe, part) : NULL;
}

// Returns the latest recipe that names the part, or NULL. If the call also links, the recipe of the
// linked program is preferred.
static const Recipe *find_recipe(const Launch *launch, const CompilerCommand *part) {
    const CompilerCommand *last = &launch->parts[launch->count - 1];
    const Recipe *found = NULL;
    for (int i = 0; i < launch->recipes.count; i++) {
        const Recipe *recipe = &launch->recipes.items[i];
        if (!find_recipe_file(launch, recipe, part))
            continue;
        if (!last->links || find_recipe_file(launch, recipe, last))
            return recipe;
        if (!found)
            found = recipe;
    }
    return found;
}

// Whether the recipe decides `knob`, and the call takes an object that was compiled accordingly.
static bool takes_marked_object(const Launch *launch, const Recipe *recipe) {
    return plan_changes_links(recipe) &&
           link_takes_tuned_object(&launch->call, launch->working_folder, true);
}

static bool takes_tuned_object(const Launch *launch, const Recipe *recipe, const char *knob) {
    if (!recipe_value(recipe, NULL, knob))
        return false;
    return link_takes_tuned_object(&launch->call, launch->working_folder,
                                   text_equal(knob, KNOB_LTO));
}

// A debug build may link with the very same command as a release, and only its objects differ.
// `earlier` sums up the plans of the sources that the same call compiles.
static void plan_linking(const Launch *launch, const Recipe *recipe, const CompilerCommand *part,
                         const Plan *earlier, Plan *plan) {
    bool lto = earlier->lto || takes_tuned_object(launch, recipe, KNOB_LTO);
    bool sections = earlier->sections || takes_tuned_object(launch, recipe, KNOB_SECTIONS);
    if (lto || sections || earlier->marks_object || takes_marked_object(launch, recipe))
        plan_link(recipe, find_recipe_file(launch, recipe, part), part, lto, plan);
}

static void plan_part(const Launch *launch, const CompilerCommand *part, const Plan *earlier,
                      Plan *plan) {
    const Recipe *recipe = find_recipe(launch, part);
    if (recipe && part->links) {
        plan_linking(launch, recipe, part, earlier, plan);
    } else if (recipe) {
        plan_compile(recipe, find_source(launch, recipe, part)->name, part, plan);
        plan_expect(recipe, plan);
    }
    const char *profile_folder = getenv(INSTRUMENT_VARIABLE);
    if (profile_folder && (recipe || part->links) && launch->recipes.count)
        plan_instrument(launch->recipes.items, part, profile_folder, plan);
}

static void release_parts(Launch *launch) {
    for (int i = 0; i < launch->count; i++) {
        call_release(&launch->parts[i]);
        plan_release(&launch->plans[i]);
    }
    free(launch->parts);
    free(launch->plans);
    launch->count = 0;
}

// Splits the call and plans each part. Returns false if no decision applies to any part.
static bool plan_parts(Launch *launch, const char *scratch) {
    release_parts(launch);
    CompilerCommand *parts;
    launch->count = call_split(&launch->call, scratch, &parts);
    launch->parts = parts;
    launch->plans = memory_new((size_t)launch->count, sizeof(Plan));
    bool decided = false;
    Plan earlier = {0};
    for (int i = 0; i < launch->count; i++) {
        Plan *plan = &launch->plans[i];
        plan_part(launch, &launch->parts[i], &earlier, plan);
        earlier.lto |= plan->lto;
        earlier.sections |= plan->sections;
        earlier.marks_object |= plan->marks_object;
        if (!plan_is_empty(plan) || plan->withheld.count || plan->marks_object)
            decided = true;
    }
    return decided;
}

static bool is_tuned_version(const char *found, const char *tuned) {
    if (text_equal(found, tuned))
        return true;
    warn_once("building without the recipe: it was tuned with %s, and this is %s\n"
              "  To tune for this compiler: honecc tune",
              tuned, found);
    return false;
}

static bool has_other_compiler(const Launch *launch, const Recipe *recipe) {
    char *command = compiler_command(recipe->other, launch->call.arguments.items[0]);
    Compiler other;
    Error error;
    bool known = compiler_identify(command, &other, &error);
    if (!known)
        warn_once("building without the recipe: it compiles with %s, and there is no %s\n"
                  "  Install that, or tune without --allow other-compiler.",
                  recipe->other, command);
    free(command);
    return known && is_tuned_version(other.name, recipe->other);
}

static bool recipe_fits(const Launch *launch, const Recipe *recipe) {
    Compiler compiler;
    Error error;
    if (launch->call.compiler_kind != compiler_kind_of(recipe->compiler))
        return false;
    if (!compiler_identify(launch->call.arguments.items[0], &compiler, &error))
        return false;
    if (!text_equal(compiler.target, recipe->target))
        return false;
    if (!is_tuned_version(compiler.name, recipe->compiler))
        return false;
    if (recipe->other && !has_other_compiler(launch, recipe))
        return false;
    if (!recipe_check_profile(recipe, &error)) {
        warn_once("building without the recipe: %s", error.message);
        return false;
    }
    return true;
}

static bool uses_recipe(const Launch *launch, const Recipe *recipe) {
    for (int i = 0; i < launch->count; i++)
        if (launch->plans[i].recipe == recipe)
            return true;
    return getenv(INSTRUMENT_VARIABLE) != NULL;
}

// Returns the index of a recipe that the plans use and that does not fit, or -1.
static int find_unfit(const Launch *launch) {
    for (int i = 0; i < launch->recipes.count; i++) {
        const Recipe *recipe = &launch->recipes.items[i];
        if (uses_recipe(launch, recipe) && !recipe_fits(launch, recipe))
            return i;
    }
    return -1;
}

// Drops each recipe that does not fit, and plans again. Returns false if no remaining recipe has a
// decision for the call.
static bool plan_with_fitting_recipes(Launch *launch) {
    Recipes *recipes = &launch->recipes;
    while (plan_parts(launch, NO_SCRATCH)) {
        int unfit = find_unfit(launch);
        if (unfit < 0)
            return true;
        recipe_release(&recipes->items[unfit]);
        recipes->count--;
        memmove(&recipes->items[unfit], &recipes->items[unfit + 1],
                (size_t)(recipes->count - unfit) * sizeof(Recipe));
    }
    return false;
}

static void print_diagnostics(const CompileResult *result) {
    fwrite(buffer_text(&result->printed), 1, result->printed.size, stderr);
}

static int run_plain(const CompilerCommand *part, const char *scratch) {
    Strings arguments = {0};
    strings_add_all(&arguments, &part->arguments);
    char *overflow = path_join(scratch, "arguments");
    Outcome outcome = {0};
    Error error;
    bool ran = response_shorten(&arguments, overflow, &error);
    if (ran)
        ran = process_run(&(Job){.argv = arguments.items, .attached = true}, &outcome, &error);
    if (!ran && error.kind != ERROR_INTERRUPTED)
        fprintf(stderr, "honecc: %s\n", error.message);
    free(overflow);
    strings_release(&arguments);
    return ran ? outcome.status : 1;
}

// The launcher captures diagnostics, so the compiler cannot see that they go to a terminal.
static void keep_colour(const CompilerCommand *part, Plan *plan) {
    static const char *const colour_flags[] = {"-fno-color-diagnostics", "-fdiagnostics-color*",
                                               "-fno-diagnostics-color", NULL};
    const char *no_colour = getenv("NO_COLOR");
    if (!isatty(STDERR_FILENO) || (no_colour && *no_colour) || text_equal(getenv("TERM"), "dumb"))
        return;
    for (int i = 1; i < part->arguments.count; i++)
        if (text_among(part->arguments.items[i], colour_flags))
            return;
    strings_add(&plan->arguments.flags, "-fdiagnostics-color");
}

// GCC's diagnostics under the recipe may be caused by the recipe. So the user's own command is run
// too, and provides the diagnostics and the exit status.
static int run_for_diagnostics(const CompilerCommand *part, const char *scratch) {
    Strings arguments = {0};
    call_select(part, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), &arguments);
    strings_add_each(&arguments, "-o", "/dev/null", NULL);
    int status = run_plain(&(CompilerCommand){.arguments = arguments}, scratch);
    if (status)
        file_remove(part->output);
    strings_release(&arguments);
    return status;
}

static void save_exclusions(const char *folder, const Exclusions *exclusions) {
    Buffer packed = {0};
    exclusions_pack(exclusions, &packed);
    char *path = text_format("%s/%d-%.9f", folder, (int)getpid(), clock_now());
    Error error;
    if (!file_write(path, packed.data, packed.size, &error))
        warn_once("%s", error.message);
    free(path);
    buffer_release(&packed);
}

// The tuning has already reported the exclusions that the recipe lists.
static void warn_of_new_exclusions(const Recipe *recipe, const Exclusions *exclusions) {
    for (int i = 0; i < exclusions->count; i++) {
        const Exclusion *exclusion = &exclusions->items[i];
        if (exclusions_have(&recipe->exclusions, exclusion->file, exclusion->from))
            continue;
        char *verb = exclusion_verb(exclusion->from);
        warn_once("%s %s, " EXCLUDED_WORDS ": %s\n"
                  "  To see what is left of the gain: honecc verify",
                  exclusion->file, verb, exclusion->reason);
        free(verb);
    }
}

static void report_exclusions(const Recipe *recipe, const Exclusions *exclusions) {
    const char *folder = getenv(EXCLUSIONS_VARIABLE);
    if (!folder)
        warn_of_new_exclusions(recipe, exclusions);
    else if (exclusions->count)
        save_exclusions(folder, exclusions);
}

static void report_changes(const char *name, const CompileResult *result) {
    const char *lost;
    if (result->stale && result->stale_decisions)
        lost = "profile and decisions";
    else if (result->stale_decisions)
        lost = "decisions";
    else if (result->stale)
        lost = "profile";
    else
        return;
    warn_once("functions in %s, and perhaps elsewhere, " CHANGED_WORDS
              " and are compiled without their %s\n"
              "  To see what is left of the gain: honecc verify",
              name, lost);
}

// A plan for a quicker build has no time to compile twice, and relies on what the guards found
// during the tuning.
static bool skips_guards(const Plan *plan) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a quick plan comes from a recipe
    return plan->quick && plan->recipe->guarded && !getenv(EXCLUSIONS_VARIABLE);
}

static bool apply_part(const CompilerCommand *part, Plan *plan, const char *scratch,
                       CompileResult *result, Error *error) {
    Strings environment = {0};
    strings_adopt(&environment, text_format("TMPDIR=%s", scratch));
    CompileContext context = {.how = {.environment = &environment, .attached = true},
                              .scratch = scratch,
                              .earlier_cache = getenv(CACHE_VARIABLE),
                              .plain = part->output,
                              .jobs = ALL_CORES};
    bool ran;
    if (skips_guards(plan)) {
        guard_skip(plan);
        keep_colour(part, plan);
        ran = apply_plan(part, plan, &context, result, error);
    } else {
        ran = guard_apply(part, plan, &context, result, error);
    }
    strings_release(&environment);
    return ran;
}

// Reports on a part that has built under its plan, and returns its exit status.
static int report_success(const CompilerCommand *part, const Plan *plan,
                          const CompileResult *result, const char *scratch) {
    bool doubtful =
        skips_guards(plan) && plan->compiler_kind == COMPILER_GCC && result->printed.size;
    if (!doubtful)
        print_diagnostics(result);
    report_changes(part->links ? part->output : part->source, result);
    if (plan->recipe)
        report_exclusions(plan->recipe, &result->exclusions);
    return doubtful ? run_for_diagnostics(part, scratch) : 0;
}

// Builds a part without the recipe, unless `has_plain` says that the user's own object is already
// there.
static int fall_back(const CompilerCommand *part, bool has_plain, const char *cause,
                     const char *scratch) {
    // The user's own object or link may be there by now, and must not pass for the tuned one.
    if (cancel_signal()) {
        file_remove(part->output);
        return 1;
    }
    int status = has_plain ? 0 : run_plain(part, scratch);
    if (status == 0)
        warn_once("%s did not build under the recipe, and was built without it\n"
                  "  The cause: %.300s\n"
                  "  To tune again: honecc tune",
                  part->links ? part->output : part->source, cause);
    return status;
}

static int run_planned(const CompilerCommand *part, Plan *plan, bool has_plain,
                       const char *scratch) {
    CompileResult result;
    Error error;
    bool ran = apply_part(part, plan, scratch, &result, &error);
    int status;
    if (ran && result.succeeded) {
        status = report_success(part, plan, &result, scratch);
    } else {
        char *cause = ran ? compile_result_diagnostic(&result) : text_copy(error.message);
        status = fall_back(part, has_plain, cause, scratch);
        free(cause);
    }
    compile_result_release(&result);
    return status;
}

static int run_part(const CompilerCommand *part, Plan *plan, const char *scratch) {
    if (plan_is_empty(plan)) {
        if (plan->recipe)
            report_exclusions(plan->recipe, &plan->withheld);
        return run_plain(part, scratch);
    }
    if (skips_guards(plan) && exclusions_have(&plan->recipe->exclusions, plan->name, FROM_ALL))
        return run_plain(part, scratch);
    // The guards of a compile need the user's own object.
    bool plain_first = !part->links && !skips_guards(plan);
    if (plain_first) {
        int status = run_plain(part, scratch);
        if (status)
            return status;
    }
    return run_planned(part, plan, plain_first, scratch);
}

// Like a compiler, the launcher compiles every source even after one has failed, but then does not
// link.
static int run_parts(Launch *launch, const char *scratch) {
    int status = 0;
    for (int i = 0; i < launch->count && !cancel_signal(); i++) {
        if (status && launch->parts[i].links)
            break;
        int result = run_part(&launch->parts[i], &launch->plans[i], scratch);
        Error error;
        if (!result && launch->plans[i].marks_object &&
            !trailer_mark(launch->parts[i].output, &error))
            warn_once("%s", error.message);
        if (!status)
            status = result;
    }
    return status;
}

// Returns false if the call must be left alone, or has no recipe. `launch` must be released either
// way.
static bool launch_init(Launch *launch, char *const *argv) {
    *launch = (Launch){.working_folder = path_current()};
    if (!invocation_read(argv, &launch->call) || launch->call.obstacle)
        return false;
    return load_recipe(launch);
}

static void launch_release(Launch *launch) {
    release_parts(launch);
    recipes_release(&launch->recipes);
    call_release(&launch->call);
    free(launch->working_folder);
    free(launch->folder);
    free(launch->project);
}

static bool has_source(const Launch *launch) {
    for (int i = 0; i < launch->recipes.count; i++)
        if (find_source(launch, &launch->recipes.items[i], &launch->call))
            return true;
    return false;
}

bool launch_is_wanted(char *const *argv) {
    Launch launch;
    bool has_recipe = launch_init(&launch, argv);
    bool wanted = (has_recipe && !call_is_compile(&launch.call)) || has_source(&launch);
    launch_release(&launch);
    return wanted;
}

static void warn_of_prefix(void) {
    const char *prefix = getenv("CCACHE_PREFIX");
    if (prefix && text_equal(path_base(prefix), "honecc") && !getenv(LAUNCHER_VARIABLE))
        warn_once("with CCACHE_PREFIX, what ccache has from other builds comes without the recipe\n"
                  "  Put honecc first instead, as in CC='honecc ccache cc'.");
}

static bool launch_run(Launch *launch, char *const *argv, int *status) {
    warn_of_prefix();
    if (!plan_with_fitting_recipes(launch))
        return false;
    Error error;
    char *scratch = folder_make_temporary(&error);
    if (!scratch)
        return false;
    cancel_catch_signals();
    invocation_pin_record(argv, &launch->call);
    plan_parts(launch, scratch);
    *status = run_parts(launch, scratch);
    file_remove(scratch);
    free(scratch);
    return true;
}

bool launch_compiler(char *const *argv, int *status) {
    Launch launch;
    bool launched = false;
    if (launch_init(&launch, argv))
        launched = launch_run(&launch, argv, status);
    launch_release(&launch);
    return launched;
}
