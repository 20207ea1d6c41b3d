#include "launcher/fit.h"

#include "recipe/compilers.h"
#include "recipe/folder.h"
#include "toolchain/compiler.h"

#include <stdlib.h>

static bool check_series(const char *found, const char *tuned, Error *error) {
    if (compilers_are_one_series(found, tuned))
        return true;
    error_set(error, ERROR_PROJECT, "it was tuned with %s, and this is %s", tuned, found);
    return error_note(error, "To carry its decisions over to this compiler: honecc refresh");
}

static bool check_other_compiler(const Recipe *recipe, const CompilerCommand *call, Error *error) {
    char *command = compiler_command(recipe->other, call->arguments.items[0]);
    Compiler other;
    bool known = compiler_identify(command, &other, error);
    if (!known) {
        error_set(error, ERROR_PROJECT, "it compiles with %s, and there is no %s", recipe->other,
                  command);
        error_note(error, "Install that, or tune without --allow other-compiler.");
    }
    free(command);
    return known && check_series(other.name, recipe->other, error);
}

static bool check_passes(const Recipe *recipe, Error *error) {
    const char *compiler = recipe_compiler(recipe);
    bool needs_passes = recipe->function_count || recipe_is_whole(recipe);
    if (!needs_passes || compiler_kind_of(compiler) == COMPILER_GCC ||
        compiler_has_passes(compiler))
        return true;
    error_set(error, ERROR_MACHINE, "this honecc cannot run the passes of %s", compiler);
    return error_note(error, "Install llvm-%d-dev, and build honecc again.",
                      compiler_major_version(compiler));
}

Fit fit_check(const Recipe *recipe, const CompilerCommand *call, Error *error) {
    Compiler compiler;
    if (!compiler_identify(call->arguments.items[0], &compiler, error) ||
        !compiler_targets_alike(compiler.target, recipe->target))
        return FIT_CROSS;
    if (!check_series(compiler.name, recipe->compiler, error))
        return FIT_MISSED;
    if (recipe->other && !check_other_compiler(recipe, call, error))
        return FIT_MISSED;
    if (!check_passes(recipe, error))
        return FIT_MISSED;
    return recipe_check_profile(recipe, error) ? FIT_YES : FIT_MISSED;
}
