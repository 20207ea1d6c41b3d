#include "build/intercept.h"

#include "launcher/launch.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static void put_first(const char *name, const char *value, Strings *environment) {
    const char *before = getenv(name);
    bool any = before && *before;
    strings_adopt(environment,
                  text_format("%s=%s%s%s", name, value, any ? ":" : "", any ? before : ""));
}

bool intercept_preload(const char *name, Strings *environment, Error *error) {
    char *library = path_of_helper(name), *folder = path_parent(library);
    bool usable = file_exists(library) && !strchr(library, ':');
    if (!usable) {
        error_set(error, ERROR_MACHINE, "%s is missing, or has a colon in its path", library);
        error_note(error, "Install honecc again, under a path without one.");
    }
    // LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
    if (strchr(library, ' '))
        put_first("LD_LIBRARY_PATH", folder, environment);
    put_first("LD_PRELOAD", strchr(library, ' ') ? name : library, environment);
    // A sanitised program would refuse to start after a preloaded library.
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0", environment);
    free(folder);
    free(library);
    return usable;
}

bool intercept_environment(Strings *environment, Error *error) {
    char *launcher = path_of_launcher();
    strings_adopt(environment, text_format(LAUNCHER_VARIABLE "=%s", launcher));
    // A cache in front of the compiler would serve objects made without the recipe.
    strings_add(environment, "CCACHE_DISABLE=1");
    free(launcher);
    return intercept_preload("libhonecc-recorder.so", environment, error);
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
