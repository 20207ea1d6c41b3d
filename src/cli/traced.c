#include "cli/traced.h"

#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>
#include <unistd.h>

static bool check_program(const char *command, Error *error) {
    char *program = path_find_program(command);
    if (!program)
        return error_set(
            error, ERROR_USAGE,
            "cannot run %s: there is no such program; one in this folder needs ./ before it",
            command);
    free(program);
    return true;
}

bool traced_run(Invocation *invocation, const Strings *environment, Outcome *outcome,
                Error *error) {
    if (!check_program(invocation->passed.items[0], error))
        return false;
    Job job = {.argv = invocation->passed.items,
               .environment = environment,
               .output = settings_is_on(&invocation->settings, "json") ? STDERR_FILENO : 0,
               .attached = true};
    double started = clock_now();
    if (!process_run(&job, outcome, error))
        return false;
    outcome->wall = clock_now() - started;
    if (outcome->status != 0) {
        progress_warn("the program ended with status %d", outcome->status);
        invocation->status = EXIT_UNUSABLE;
    }
    return true;
}
