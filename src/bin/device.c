// honecc-device: talks to OpenCL's drivers, for opencl/.
//
//   --list                        prints the devices as JSON
//   --serve                       replays a launch, on the socket that is its output
//   --probe DEVICE FILE OPTIONS   prints a string that the file defines
//   --build REQUEST RESULT [PID]  builds a variant for the layer
//   --dry-run                     times variants for the layer, which describes them on the input
#include "opencl/device/driver.h"
#include "opencl/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool run(int argc, char **argv, int output, Buffer *text, Error *error) {
    const char *action = argc > 1 ? argv[1] : "";
    if (argc == 2 && text_equal(action, "--serve"))
        replay_serve(output);
    else if (argc == 2 && text_equal(action, "--list"))
        driver_list(text);
    else if (argc == 2 && text_equal(action, "--dry-run"))
        return dry_run_launches(error);
    else if (argc == 5 && text_equal(action, "--probe"))
        return probe_text((int)strtol(argv[2], NULL, 10), argv[3], argv[4], text, error);
    else if ((argc == 4 || argc == 5) && text_equal(action, "--build"))
        return builder_run(argv[2], argv[3], argc == 5 ? (int)strtol(argv[4], NULL, 10) : 0, error);
    else
        return error_set(error, ERROR_USAGE, "honecc-device is for honecc's own use");
    return true;
}

int main(int argc, char **argv) {
    // Drivers and kernels may print, so the real standard output moves to a private descriptor.
    int output = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fcntl(output, F_SETFD, FD_CLOEXEC);
    // A builder has the application's environment, in which the layer would record it too.
    unsetenv(KERNELS_VARIABLE);
    unsetenv(NOTES_VARIABLE);
    unsetenv(CALLS_VARIABLE);
    Buffer text = {0};
    Error error;
    bool done = run(argc, argv, output, &text, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    _exit(!done || (text.size && dprintf(output, "%s\n", text.data) < 0));
}
