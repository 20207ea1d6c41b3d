#include "launcher/launch.h"

#include "elf/stamp.h"
#include "launcher/assign.h"
#include "launcher/depfile.h"
#include "launcher/status.h"
#include "launcher/warn_once.h"
#include "toolchain/invocation.h"
#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>

// This path stands for the scratch folder while it is not yet known that one is needed.
#define NO_SCRATCH "/nonexistent"

typedef struct {
    char *const *argv;
    CompilerCommand call;
    Lookup lookup;
    Parts parts;
} Launch;

// Returns the exit status that the miss leaves the call with.
static int report_miss(const char *miss) {
    if (!text_equal(getenv(STRICT_VARIABLE), "1")) {
        warn_once("%s", miss);
        return 0;
    }
    progress_note("error: %s\n  " STRICT_VARIABLE "=1 makes this an error.", miss);
    return 1;
}

static void write_status(const Launch *launch, const Part *part) {
    const Lookup *lookup = &launch->lookup;
    char *folder = status_folder(lookup->folder);
    char *path = path_resolve(lookup->working_folder, part_name(part));
    char *name =
        part->call.links ? text_copy(path_base(path)) : path_relative(lookup->project, path);
    status_write(folder, &(StatusEntry){.name = part->file->name,
                                        .is_link = part->call.links,
                                        .recipe = recipe_hash(part->recipe),
                                        .built_as = lookup->foreign ? part->file->name : name,
                                        .changes = part->flag_changes ? part->flag_changes : "",
                                        .miss = part->miss ? part->miss : ""});
    free(name);
    free(path);
    free(folder);
}

// The stamp leads a link in a build folder elsewhere to the recipe. A recipe that the environment
// names needs no such help, and neither does an object inside the project.
static bool stamp(const Launch *launch, const Part *part, Error *error) {
    const Lookup *lookup = &launch->lookup;
    char *object = path_resolve(lookup->working_folder, part->call.output);
    char *above = path_parent(object);
    bool is_found = lookup->is_named || launch->call.links || path_within(lookup->project, above);
    char *folder = is_found ? text_copy("") : path_relative(above, lookup->folder);
    bool done =
        stamp_append(object, (Stamp){recipe_hash(part->recipe), part->file->name, folder}, error);
    free(folder);
    free(above);
    free(object);
    return done;
}

static void mark_object(const Launch *launch, const Part *part) {
    Error error;
    char *recipe = path_join(lookup_final_folder(&launch->lookup), RECIPE_FILE);
    if (!depfile_add(&part->call, recipe, &error) ||
        (part->is_applied && !part->is_left_alone && !stamp(launch, part, &error)))
        warn_once("%s", error.message);
    free(recipe);
}

// Follows a part that has succeeded, and returns its exit status.
static int finish_part(const Launch *launch, const Part *part) {
    if (!part->recipe)
        return 0;
    if (!part->call.links)
        mark_object(launch, part);
    write_status(launch, part);
    int status = part->miss ? report_miss(part->miss) : 0;
    if (status)
        file_remove(part->call.output);
    return status;
}

// Like a compiler, the launcher compiles every source even after one has failed, but then does not
// link.
static int run_parts(const Launch *launch, const char *scratch) {
    int status = 0;
    for (int i = 0; i < launch->parts.count && !cancel_signal(); i++) {
        Part *part = &launch->parts.items[i];
        if (status && part->call.links)
            break;
        int result = part_run(part, scratch);
        if (!result)
            result = finish_part(launch, part);
        if (!status)
            status = result;
    }
    return status;
}

// ccache runs its prefix only on a miss, so any file could come from the cache without the recipe.
static bool is_ccache_prefix(void) {
    const char *prefix = getenv("CCACHE_PREFIX");
    return prefix && text_equal(path_base(prefix), "honecc") && !getenv(LAUNCHER_VARIABLE);
}

static bool is_concerned(const Parts *parts) {
    for (int i = 0; i < parts->count; i++)
        if (parts->items[i].recipe || !plan_is_empty(&parts->items[i].plan))
            return true;
    return false;
}

static bool launch_run(Launch *launch, int *status) {
    assign_parts(&launch->lookup, &launch->call, NO_SCRATCH, &launch->parts);
    if (!is_concerned(&launch->parts))
        return false;
    if (is_ccache_prefix()) {
        progress_note("error: with CCACHE_PREFIX, ccache would serve objects without the recipe\n"
                      "  Put honecc first instead, as in CC='honecc ccache cc'.");
        *status = 1;
        return true;
    }
    Error error;
    char *scratch = folder_make_temporary(&error);
    if (!scratch) {
        error_context(&error, "building without the recipe");
        *status = report_miss(error.message);
        return *status != 0;
    }
    cancel_catch_signals();
    invocation_pin_record(launch->argv, &launch->call);
    parts_release(&launch->parts);
    assign_parts(&launch->lookup, &launch->call, scratch, &launch->parts);
    *status = run_parts(launch, scratch);
    file_remove(scratch);
    free(scratch);
    return true;
}

// Returns RECIPE_ABSENT if the call must be left alone. `launch` must be released either way.
static RecipeState launch_init(Launch *launch, char *const *argv, Error *error) {
    *launch = (Launch){.argv = argv};
    if (!invocation_read(argv, &launch->call) || launch->call.obstacle)
        return RECIPE_ABSENT;
    return lookup_load(&launch->call, &launch->lookup, error);
}

static void launch_release(Launch *launch) {
    parts_release(&launch->parts);
    lookup_release(&launch->lookup);
    call_release(&launch->call);
}

// A recipe that cannot be read is wanted too, so that the user hears of it.
bool launch_is_wanted(char *const *argv) {
    Launch launch;
    bool wanted =
        launch_init(&launch, argv, &(Error){0}) == RECIPE_LOADED
            ? !call_is_compile(&launch.call) || assign_has_source(&launch.lookup, &launch.call)
            : launch.lookup.folder && !match_is_debug(&launch.call);
    launch_release(&launch);
    return wanted;
}

bool launch_compiler(char *const *argv, int *status) {
    Launch launch;
    Error error;
    bool launched = false;
    if (launch_init(&launch, argv, &error) == RECIPE_LOADED) {
        launched = launch_run(&launch, status);
    } else if (launch.lookup.folder && !match_is_debug(&launch.call)) {
        error_context(&error, "building without the recipe");
        *status = report_miss(error.message);
        launched = *status != 0;
    }
    launch_release(&launch);
    return launched;
}
