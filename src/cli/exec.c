#include "build/intercept.h"
#include "cli/commands.h"
#include "launcher/launch.h"
#include "util/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The build may change folders, so the launcher gets the recipe's absolute path.
static void export_recipe(const Settings *settings) {
    char *here = path_current();
    const char *named = settings_get(settings, "recipe");
    if (!named)
        named = getenv(RECIPE_VARIABLE);
    if (named && *named) {
        char *folder = text_equal(named, "off") ? text_copy(named) : path_resolve(here, named);
        setenv(RECIPE_VARIABLE, folder, true);
        free(folder);
    }
    setenv(START_VARIABLE, here, true);
    free(here);
}

static bool run(Invocation *invocation, Error *error) {
    char *const *build = invocation->passed.items;
    if (!invocation->passed.count) {
        error_set(error, ERROR_USAGE, "exec needs a build to run");
        return error_note(error, "As in: honecc exec -- make");
    }
    export_recipe(&invocation->settings);
    if (!intercept_here(error))
        return false;
    execvp(build[0], build);
    error_set(error, ERROR_USAGE, "cannot run %s: %s", build[0], strerror(errno));
    return error_note(
        error, "Give the build as separate words; for a shell command: honecc exec -- sh -c 'CMD'");
}

const Subcommand exec_command = {
    .name = "exec",
    .summary = "run any build under the recipe, however it names its compiler",
    .usage = "  honecc exec [OPTIONS] -- BUILD...\n",
    .examples =
        "Files that the build holds to be up to date are not compiled again.\n\n"
        "Examples:\n  honecc exec -- make -B\n  honecc exec -- cmake --build build --clean-first\n",
    .scope = FOR_EXEC,
    .takes_command = true,
    .run = run,
};
