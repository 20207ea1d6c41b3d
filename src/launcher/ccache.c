#include "launcher/ccache.h"

#include "process/procfs.h"
#include "toolchain/command.h"
#include "toolchain/invocation.h"
#include "util/file.h"
#include "util/path.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

// By its file, since it also runs under the names of compilers. A script may stand in between.
static bool is_waiting(void) {
    static const char *const shells[] = {"sh", "dash", "bash", NULL};
    ProcessFacts facts = {.parent = getppid()};
    for (;;) {
        char link[32], program[PATH_MAX] = "";
        snprintf(link, sizeof link, "/proc/%d/exe", (int)facts.parent);
        if (readlink(link, program, sizeof program - 1) < 0)
            return false;
        if (!text_among(path_base(program), shells) || !procfs_facts(facts.parent, &facts))
            return text_equal(path_base(program), "ccache");
    }
}

bool ccache_decline(char *const *argv) {
    CompilerCommand call = {0};
    Error ignored;
    bool declined =
        is_waiting() && invocation_read(argv, &call) && call_is_compile(&call) && call.output;
    if (declined) {
        // It may be a hard link into the cache.
        unlink(call.output);
        declined = file_write(call.output, "", 0, &ignored);
    }
    call_release(&call);

    return declined;
}
