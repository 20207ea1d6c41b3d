#include "build/intercept.h"

#include "base/file.h"
#include "base/path.h"
#include "compile/launch.h"

#include <stdlib.h>
#include <string.h>

static void put_first(const char *name, const char *value, Strings *environment) {
    const char *before = getenv(name);
    bool any = before && *before;
    strings_adopt(environment,
                  text_format("%s=%s%s%s", name, value, any ? ":" : "", any ? before : ""));
}

bool intercept_environment(Strings *environment, Error *error) {
    char *recorder = path_of_part("libhonecc-recorder.so"), *folder = path_parent(recorder);
    char *launcher = path_of_launcher();
    bool usable = file_exists(recorder) && !strchr(recorder, ':');
    if (!usable) {
        error_set(error, ERROR_MACHINE, "%s is missing, or has a colon in its path", recorder);
        error_note(error, "Install honecc again, under a path without one.");
    }
    // LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
    if (strchr(recorder, ' '))
        put_first("LD_LIBRARY_PATH", folder, environment);
    put_first("LD_PRELOAD", strchr(recorder, ' ') ? path_base(recorder) : recorder, environment);
    strings_adopt(environment, text_format(LAUNCHER_VARIABLE "=%s", launcher));
    // A sanitised program that the build runs would refuse to start after a preloaded library.
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0", environment);
    // A cache in front of the compiler would serve objects made without the recipe.
    strings_add(environment, "CCACHE_DISABLE=1");
    free(launcher);
    free(folder);
    free(recorder);
    return usable;
}

bool intercept_here(Error *error) {
    Strings environment = {0};
    bool usable = intercept_environment(&environment, error);
    for (int i = 0; usable && i < environment.count; i++) {
        char *equals = strchr(environment.items[i], '=');
        *equals = '\0';
        setenv(environment.items[i], equals + 1, true);
    }
    strings_release(&environment);
    return usable;
}
