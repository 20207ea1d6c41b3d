// honecc-device: talks to OpenCL's drivers, for opencl/.
//
//   honecc-device --list     prints the devices as JSON
//   honecc-device --serve    replays a launch, on the socket that is its standard output
#include "opencl/device/driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    // Drivers and kernels may print, so the real standard output moves to a private descriptor.
    int output = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fcntl(output, F_SETFD, FD_CLOEXEC);
    if (argc == 2 && text_equal(argv[1], "--serve")) {
        replay_serve(output);
        _exit(0);
    }
    if (argc != 2 || !text_equal(argv[1], "--list")) {
        fputs("usage: honecc-device --list | --serve\n", stderr);
        return 2;
    }
    Buffer text = {0};
    driver_list(&text);
    _exit(dprintf(output, "%s\n", buffer_text(&text)) < 0);
}
