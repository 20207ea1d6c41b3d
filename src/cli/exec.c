#include "base/path.h"
#include "build/intercept.h"
#include "cli/commands.h"
#include "compile/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The build may change folders, so a recipe that is named must be named from the top.
static void name_recipe(const Settings *settings, Strings *environment) {
    char *here = path_current();
    const char *named = settings_get(settings, "recipe");
    named = named ? named : getenv(RECIPE_VARIABLE);
    if (named && *named) {
        char *folder = text_equal(named, "off") ? text_copy(named) : path_resolve(here, named);
        strings_adopt(environment, text_format(RECIPE_VARIABLE "=%s", folder));
        free(folder);
    }
    strings_adopt(environment, text_format(START_VARIABLE "=%s", here));
    free(here);
}

static bool run(Invocation *invocation, Error *error) {
    char *const *build = invocation->passed.items;
    if (!invocation->passed.count) {
        error_set(error, ERROR_USAGE, "exec needs a build to run");
        return error_note(error, "As in: honecc exec -- make");
    }
    Strings environment = {0};
    name_recipe(&invocation->settings, &environment);
    if (intercept_environment(&environment, error)) {
        for (int i = 0; i < environment.count; i++) {
            char *equals = strchr(environment.items[i], '=');
            *equals = '\0';
            setenv(environment.items[i], equals + 1, true);
        }
        execvp(build[0], build);
        error_set(error, ERROR_USAGE, "cannot run %s: %s", build[0], strerror(errno));
        error_note(
            error,
            "Give the build as separate words; for a shell command: honecc exec -- sh -c 'CMD'");
    }
    strings_release(&environment);
    return false;
}

const Command exec_command = {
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
