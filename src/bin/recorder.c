// This library is preloaded into every process of a build. In a build tool, it hands the process
// over to the launcher before the tool's main() runs; in any other process, it does nothing.
//
// Stand-ins on PATH would miss a CMake tree that is already configured, and would stay behind in
// one that is configured under them.
#include "launcher/launch.h"
#include "toolchain/tool.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool is_wanted(void) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return false;
    Tool tool = tool_at(self);
    return tool_is_tuned(tool) || (tool != TOOL_NONE && getenv(RECORD_VARIABLE));
}

// The GNU C library passes a constructor the arguments of main().
__attribute__((constructor)) static void hand_over(int argc, char **argv) {
    char *launcher = getenv(LAUNCHER_VARIABLE);
    if (!launcher || getenv(LAUNCHED_VARIABLE) || argc < 2 || !is_wanted())
        return;
    // The launcher needs the path that was run, not the resolved one: clang++ is a link to clang.
    const char *path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char **forward = (char **)calloc((size_t)argc + 2, sizeof *forward);
    if (path && forward && asprintf(&forward[1], "%s%s", strchr(path, '/') ? "" : "./", path) > 0) {
        forward[0] = launcher;
        for (int i = 1; i < argc; i++)
            forward[i + 1] = argv[i];
        // Whoever can set the variable has set LD_PRELOAD too.
        execv(launcher, forward); // NOLINT(clang-analyzer-optin.taint.GenericTaint)
        free(forward[1]);
    }
    free((void *)forward);
}
