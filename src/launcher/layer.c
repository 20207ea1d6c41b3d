#include "launcher/layer.h"

#include "launcher/launch.h"
#include "recipe/folder.h"
#include "recipe/kernels.h"
#include "util/file.h"
#include "util/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *opencl_part(const char *name, Error *error) {
    char *path = path_of_helper(name);
    if (file_exists(path))
        return path;
    error_set(error, ERROR_MACHINE, "this honecc was built without OpenCL");
    error_note(error, "Install ocl-icd-opencl-dev and libclang-" HONECC_LLVM_VERSION
                      "-dev, and build honecc again.");
    free(path);
    return NULL;
}

bool layer_environment(const char *recipe, Strings *environment, Error *error) {
    char *layer = opencl_part("libhonecc-layer.so", error);
    const char *others = getenv("OPENCL_LAYERS");
    if (!layer)
        return false;
    if (!others || !*others)
        strings_adopt(environment, text_format("OPENCL_LAYERS=%s", layer));
    else if (!strstr(others, layer))
        strings_adopt(environment, text_format("OPENCL_LAYERS=%s:%s", layer, others));
    strings_adopt(environment, text_format(KERNELS_VARIABLE "=%s", recipe ? recipe : ""));
    free(layer);
    return true;
}

// Returns the recipe's folder, or NULL if the user has switched the recipe off.
static char *find_recipe(const char *named) {
    const char *variable = getenv(RECIPE_VARIABLE);
    if (!named && variable && *variable)
        named = variable;
    if (text_equal(named, "off"))
        return NULL;
    char *here = path_current();
    char *folder = named ? path_resolve(here, named) : recipe_search_for(here, KERNELS_FILE);
    if (!folder)
        folder = path_resolve(here, RECIPE_FOLDER);
    free(here);
    return folder;
}

bool layer_exec(const char *recipe, bool waits, char *const *command, Error *error) {
    char *folder = find_recipe(recipe);
    Strings environment = {0};
    if (waits)
        strings_add(&environment, WAIT_VARIABLE "=1");
    if (!folder || layer_environment(folder, &environment, error)) {
        for (int i = 0; i < environment.count; i++) {
            char *value = strchr(environment.items[i], '=');
            *value = '\0';
            setenv(environment.items[i], value + 1, true);
        }
        execvp(command[0], command);
        error_set(error, ERROR_USAGE, "cannot run %s: %s", command[0], strerror(errno));
    }
    strings_release(&environment);
    free(folder);
    return false;
}
