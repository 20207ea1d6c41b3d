#include "compile/profile_hook.h"

#include "util/path.h"

#include <sys/utsname.h>

void profile_hook_add(const Recipe *recipe, const CompilerCommand *link, Strings *arguments) {
    struct utsname machine;
    if (uname(&machine) != 0 || !text_starts(recipe->target, machine.machine) || link->partial ||
        call_has_option(link, LIST("-m32", "-mx32", "-target", "--target=*")))
        return;
    strings_add_each(arguments, "-u", "honecc_profile_flush", NULL);
    strings_adopt(arguments, path_of_helper("libhonecc-profile-hook.a"));
    if (recipe_compiler_kind(recipe) == COMPILER_GCC)
        strings_add_each(arguments, "-u", "__gcov_dump", "-u", "__gcov_reset", NULL);
}
