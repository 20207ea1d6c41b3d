#include "launcher/ccache.h"

#include "process/procfs.h"
#include "toolchain/command.h"
#include "toolchain/invocation.h"
#include "util/file.h"
#include "util/path.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

// ccache is recognised by its executable, since it also runs under the names of compilers. Shell
// scripts between ccache and the launcher are skipped.
static bool parent_is_ccache(void) {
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

static bool write_empty_object(const char *path) {
    // The old object may be a hard link into the cache.
    unlink(path);
    Error ignored;
    return file_write(path, "", 0, &ignored);
}

bool ccache_decline(char *const *argv) {
    if (!parent_is_ccache())
        return false;
    CompilerCommand call = {0};
    bool declined = false;
    if (invocation_read(argv, &call) && call_is_compile(&call) && call.output)
        declined = write_empty_object(call.output);
    call_release(&call);
    return declined;
}
