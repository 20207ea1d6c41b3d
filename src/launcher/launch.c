#include "launcher/launch.h"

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

// Stands for the scratch folder while it is not yet known that one is needed.
#define NO_SCRATCH "/nonexistent"

typedef struct {
    CompilerCommand call;
    char *here;
    char *folder;    // the recipe's
    char *project;   // where its names start
    bool foreign;    // the recipe was named by hand, and may have come from another tree
    Recipes recipes; // without those that have been found not to fit
    CompilerCommand *parts;
    Plan *plans;
    int count;
} Launch;

static char *nearest_recipe(const Launch *launch) {
    char *found = NULL;
    if (launch->call.source) {
        char *source = path_resolve(launch->here, launch->call.source);
        char *above = path_parent(source);
        found = recipe_search(above);
        free(above);
        free(source);
    }
    const char *start = getenv(START_VARIABLE);
    if (!found)
        found = recipe_search(launch->here);
    if (!found && start)
        found = recipe_search(start);
    return found;
}

// Even a warning of ours could change what a configuration concludes from its probe.
static bool is_probe(const Launch *launch) {
    const char *source = launch->call.source, *output = launch->call.output;
    return (source && text_starts(path_base(source), "conftest.")) ||
           (output && text_starts(path_base(output), "conftest")) ||
           strstr(launch->here, "/CMakeFiles/") || strstr(launch->here, "/meson-private");
}

static bool load_recipe(Launch *launch) {
    const char *named = getenv(RECIPE_VARIABLE), *project = getenv(PROJECT_VARIABLE);
    if (text_equal(named, "off") || is_probe(launch))
        return false;
    launch->foreign = named && *named && !project;
    launch->folder = named && *named ? path_resolve(launch->here, named) : nearest_recipe(launch);
    if (!launch->folder)
        return false;
    launch->project = project ? text_copy(project) : path_parent(launch->folder);
    Error error;
    if (recipes_load(launch->folder, &launch->recipes, &error) == RECIPE_LOADED)
        return true;
    once_warn("building without the recipe: %s", error.message);
    return false;
}

// The tuned source with the longest name that `path` ends in.
static const RecipeFile *find_by_ending(const Recipe *recipe, const char *path, Hash flags) {
    const RecipeFile *found = NULL;
    size_t longest = 0;
    for (int i = 0; i < recipe->source_count; i++) {
        const char *name = recipe->sources[i].name;
        while (text_starts(name, "../"))
            name += strlen("../");
        size_t length = strlen(name);
        if (recipe->sources[i].flags == flags && length > longest && length < strlen(path) &&
            text_ends(path, name) && path[strlen(path) - length - 1] == '/') {
            found = &recipe->sources[i];
            longest = length;
        }
    }
    return found;
}

static const RecipeFile *find_source(const Launch *launch, const Recipe *recipe,
                                     const CompilerCommand *part) {
    char *path = path_resolve(launch->here, part->source);
    char *name = path_relative(launch->project, path);
    const RecipeFile *found = recipe_find(recipe->sources, recipe->source_count, name, part->flags);
    bool at_home =
        path_within(launch->project, path) && text_ends(launch->folder, "/" RECIPE_FOLDER);
    if (!found && launch->foreign && !at_home)
        found = find_by_ending(recipe, path, part->flags);
    free(name);
    free(path);
    return found;
}

static const RecipeFile *find_tuned(const Launch *launch, const Recipe *recipe,
                                    const CompilerCommand *part) {
    if (part->links)
        return recipe_find(recipe->links, recipe->link_count, path_base(part->output), part->flags);
    return call_is_compile(part) ? find_source(launch, recipe, part) : NULL;
}

// The latest program's that names the part. If the call also links, that program's goes first.
static const Recipe *find_recipe(const Launch *launch, const CompilerCommand *part) {
    const CompilerCommand *last = &launch->parts[launch->count - 1];
    const Recipe *found = NULL;
    for (int i = 0; i < launch->recipes.count; i++) {
        const Recipe *recipe = &launch->recipes.items[i];
        if (!find_tuned(launch, recipe, part))
            continue;
        if (!last->links || find_tuned(launch, recipe, last))
            return recipe;
        if (!found)
            found = recipe;
    }
    return found;
}

// A debug build may link with the very same command as a release. Its objects tell them apart.
// `earlier` has what the same call has compiled.
static void plan_linking(const Launch *launch, const Recipe *recipe, const CompilerCommand *part,
                         const Plan *earlier, Plan *plan) {
    bool lto = earlier->lto || (recipe_value(recipe, NULL, KNOB_LTO) &&
                                link_takes_tuned_object(&launch->call, launch->here, true));
    if (lto || earlier->sections ||
        (recipe_value(recipe, NULL, KNOB_SECTIONS) &&
         link_takes_tuned_object(&launch->call, launch->here, false)))
        plan_link(recipe, find_tuned(launch, recipe, part), part, lto, plan);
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

// Splits the call and plans each part. False if no decision applies to any.
static bool plan_parts(Launch *launch, const char *scratch) {
    release_parts(launch);
    CompilerCommand *parts;
    launch->count = call_split(&launch->call, scratch, &parts);
    launch->parts = parts;
    launch->plans = memory_new((size_t)launch->count, sizeof(Plan));
    bool decided = false;
    Plan earlier = {0};
    for (int i = 0; i < launch->count; i++) {
        const CompilerCommand *part = &launch->parts[i];
        const Recipe *recipe = find_recipe(launch, part);
        if (recipe && part->links) {
            plan_linking(launch, recipe, part, &earlier, &launch->plans[i]);
        } else if (recipe) {
            plan_compile(recipe, find_source(launch, recipe, part)->name, part, &launch->plans[i]);
            plan_expect(recipe, &launch->plans[i]);
        }
        if ((recipe || part->links) && launch->recipes.count && getenv(INSTRUMENT_VARIABLE))
            plan_instrument(launch->recipes.items, part, getenv(INSTRUMENT_VARIABLE),
                            &launch->plans[i]);
        earlier.lto |= launch->plans[i].lto;
        earlier.sections |= launch->plans[i].sections;
        decided |= !plan_is_empty(&launch->plans[i]) || launch->plans[i].withheld.count;
    }
    return decided;
}

static bool is_as_tuned(const char *found, const char *tuned) {
    if (!text_equal(found, tuned))
        once_warn("building without the recipe: it was tuned with %s, and this is %s\n"
                  "  To tune for this compiler: honecc tune",
                  tuned, found);
    return text_equal(found, tuned);
}

static bool has_other_compiler(const Launch *launch, const Recipe *recipe) {
    char *command = compiler_command(recipe->other, launch->call.arguments.items[0]);
    Compiler other;
    Error error;
    bool known = compiler_identify(command, &other, &error);
    if (!known)
        once_warn("building without the recipe: it compiles with %s, and there is no %s\n"
                  "  Install that, or tune without --allow other-compiler.",
                  recipe->other, command);
    free(command);
    return known && is_as_tuned(other.name, recipe->other);
}

static bool recipe_fits(const Launch *launch, const Recipe *recipe) {
    Compiler compiler;
    Error error;
    if (launch->call.compiler_kind != compiler_kind_of(recipe->compiler) ||
        !compiler_identify(launch->call.arguments.items[0], &compiler, &error) ||
        !text_equal(compiler.target, recipe->target) ||
        !is_as_tuned(compiler.name, recipe->compiler) ||
        (recipe->other && !has_other_compiler(launch, recipe)))
        return false;
    if (!recipe_check_profile(recipe, &error)) {
        once_warn("building without the recipe: %s", error.message);
        return false;
    }
    return true;
}

// The index of a program's recipe that a part is planned by, and that does not fit; or -1.
static int find_unfit(const Launch *launch) {
    for (int i = 0; i < launch->recipes.count; i++) {
        const Recipe *recipe = &launch->recipes.items[i];
        bool used = getenv(INSTRUMENT_VARIABLE) != NULL;
        for (int k = 0; k < launch->count; k++)
            used |= launch->plans[k].recipe == recipe;
        if (used && !recipe_fits(launch, recipe))
            return i;
    }
    return -1;
}

// False if no recipe that fits has a decision for the call.
static bool plan_by_fitting(Launch *launch) {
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

static void pass_on(CompileResult *applied) {
    fwrite(buffer_text(&applied->printed), 1, applied->printed.size, stderr);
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

// Diagnostics are caught, so the compiler cannot see for itself that they go to a terminal.
static void keep_colour(const CompilerCommand *part, Plan *plan) {
    static const char *const chosen[] = {"-fno-color-diagnostics", "-fdiagnostics-color*",
                                         "-fno-diagnostics-color", NULL};
    const char *no_colour = getenv("NO_COLOR");
    bool colour =
        isatty(STDERR_FILENO) && !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb");
    for (int i = 1; i < part->arguments.count; i++)
        colour = colour && !text_among(part->arguments.items[i], chosen);
    if (colour)
        strings_add(&plan->arguments.flags, "-fdiagnostics-color");
}

// What GCC has said under the recipe may be the recipe's doing. So the user hears, and is failed
// by, what it says of their own command.
static int diagnose_plainly(const CompilerCommand *part, const char *scratch) {
    Strings arguments = {0};
    call_select(part, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), &arguments);
    strings_add_each(&arguments, "-o", "/dev/null", NULL);
    int status = run_plain(&(CompilerCommand){arguments}, scratch);
    if (status)
        file_remove(part->output);
    strings_release(&arguments);
    return status;
}

// The tuning has told of those that the recipe lists.
static void report_exclusions(const Recipe *recipe, const Exclusions *exclusions) {
    const char *folder = getenv(EXCLUSIONS_VARIABLE);
    if (folder && exclusions->count) {
        Buffer packed = {0};
        Error error;
        exclusions_pack(exclusions, &packed);
        char *path = text_format("%s/%d-%.9f", folder, (int)getpid(), clock_now());
        if (!file_write(path, packed.data, packed.size, &error))
            once_warn("%s", error.message);
        free(path);
        buffer_release(&packed);
    }
    for (int i = 0; !folder && i < exclusions->count; i++) {
        const Exclusion *exclusion = &exclusions->items[i];
        char *verb = exclusion_verb(exclusion->from);
        if (!exclusions_have(&recipe->exclusions, exclusion->file, exclusion->from))
            once_warn("%s %s, " EXCLUDED_WORDS ": %s\n"
                      "  To see what is left of the gain: honecc verify",
                      exclusion->file, verb, exclusion->reason);
        free(verb);
    }
}

static void report_changes(const char *name, const CompileResult *applied) {
    const char *lost = applied->stale_decisions ? "decisions" : "profile";
    if (applied->stale || applied->stale_decisions)
        once_warn("functions in %s, and perhaps elsewhere, " CHANGED_WORDS
                  " and are compiled without their %s\n"
                  "  To see what is left of the gain: honecc verify",
                  name,
                  applied->stale && applied->stale_decisions ? "profile and decisions" : lost);
}

// A quicker build has no time to compile twice, and goes by what the guards found when it was
// tuned.
static bool skips_guards(const Plan *plan) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a quick plan comes from a recipe
    return plan->quick && plan->recipe->guarded && !getenv(EXCLUSIONS_VARIABLE);
}

// False if the call has failed under its plan. `cause` then takes a line on why, for the caller to
// free.
static bool apply(const CompilerCommand *part, Plan *plan, const char *scratch, int *status,
                  char **cause) {
    bool quick = skips_guards(plan);
    Strings environment = {0};
    strings_adopt(&environment, text_format("TMPDIR=%s", scratch));
    CompileContext place = {.how = {.environment = &environment, .attached = true},
                            .scratch = scratch,
                            .plain = part->output};
    if (quick) {
        guard_skip(plan);
        keep_colour(part, plan);
    }
    CompileResult applied;
    Error error;
    bool ran = quick ? apply_plan(part, plan, &place, &applied, &error)
                     : guard_apply(part, plan, &place, &applied, &error);
    bool succeeded = ran && applied.succeeded;
    if (!succeeded)
        *cause = ran ? compile_result_diagnostic(&applied) : text_copy(error.message);
    bool doubtful = quick && plan->compiler_kind == COMPILER_GCC && applied.printed.size;
    if (succeeded && !doubtful)
        pass_on(&applied);
    if (succeeded)
        report_changes(part->source, &applied);
    if (succeeded && plan->recipe)
        report_exclusions(plan->recipe, &applied.exclusions);
    compile_result_release(&applied);
    strings_release(&environment);
    *status = succeeded && doubtful ? diagnose_plainly(part, scratch) : 0;
    return succeeded;
}

static int fall_back(const CompilerCommand *part, bool has_plain, const char *cause,
                     const char *scratch) {
    // The user's own object or link may be there by now, and must not pass for the tuned one.
    if (cancel_signal()) {
        file_remove(part->output);
        return 1;
    }
    int status = has_plain ? 0 : run_plain(part, scratch);
    if (status == 0)
        once_warn("%s did not build under the recipe, and was built without it\n"
                  "  The cause: %.300s\n"
                  "  To tune again: honecc tune",
                  part->links ? part->output : part->source, cause);
    return status;
}

static int run_part(const CompilerCommand *part, Plan *plan, const char *scratch) {
    if (plan_is_empty(plan) && plan->recipe)
        report_exclusions(plan->recipe, &plan->withheld);
    if (plan_is_empty(plan) ||
        (skips_guards(plan) && exclusions_have(&plan->recipe->exclusions, plan->name, FROM_ALL)))
        return run_plain(part, scratch);
    bool plain_first = !part->links && !skips_guards(plan);
    int status = plain_first ? run_plain(part, scratch) : 0;
    char *cause = NULL;
    if (status || apply(part, plan, scratch, &status, &cause))
        return status;
    status = fall_back(part, plain_first, cause, scratch);
    free(cause);
    return status;
}

// As a compiler does, it compiles every source even after one has failed, and then does not link.
static int run_parts(Launch *launch, const char *scratch) {
    int status = 0;
    for (int i = 0; i < launch->count && !cancel_signal() && !(status && launch->parts[i].links);
         i++) {
        int result = run_part(&launch->parts[i], &launch->plans[i], scratch);
        if (!status)
            status = result;
    }
    return status;
}

// False if the call is to be left alone, or has no recipe.
static bool launch_init(Launch *launch, char *const *argv) {
    *launch = (Launch){.here = path_current()};
    if (!invocation_read(argv, &launch->call) || launch->call.obstacle)
        return false;
    return load_recipe(launch);
}

static void launch_release(Launch *launch) {
    release_parts(launch);
    recipes_release(&launch->recipes);
    call_release(&launch->call);
    free(launch->here);
    free(launch->folder);
    free(launch->project);
}

bool launch_is_wanted(char *const *argv) {
    Launch launch;
    bool wanted = launch_init(&launch, argv) && !call_is_compile(&launch.call);
    for (int i = 0; !wanted && i < launch.recipes.count; i++)
        wanted = find_source(&launch, &launch.recipes.items[i], &launch.call);
    launch_release(&launch);
    return wanted;
}

static void warn_of_prefix(void) {
    const char *prefix = getenv("CCACHE_PREFIX");
    if (prefix && text_equal(path_base(prefix), "honecc") && !getenv(LAUNCHER_VARIABLE))
        once_warn("with CCACHE_PREFIX, what ccache has from other builds comes without the recipe\n"
                  "  Put honecc first instead, as in CC='honecc ccache cc'.");
}

bool launch_compiler(char *const *argv, int *status) {
    Launch launch;
    char *scratch = NULL;
    Error error;
    if (launch_init(&launch, argv)) {
        warn_of_prefix();
        if (plan_by_fitting(&launch))
            scratch = folder_make_temporary(&error);
    }
    bool launched = scratch != NULL;
    if (launched) {
        cancel_catch_signals();
        invocation_pin_record(argv, &launch.call);
        plan_parts(&launch, scratch);
        *status = run_parts(&launch, scratch);
        file_remove(scratch);
    }
    free(scratch);
    launch_release(&launch);
    return launched;
}
