// honecc-tunnel: stands between Work Queue and the network. See tunnel/tunnel.h.
//
//   honecc-tunnel check
//   honecc-tunnel serve PASSWORD_FILE PORT MANAGER...
//   honecc-tunnel connect PASSWORD_FILE PORT HOST WORKER...
#include "tunnel/tunnel.h"

#include "tunnel/channel.h"
#include "util/text.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// With SIGPIPE caught, a write to a closed connection fails. Children would inherit an ignored
// signal, but do not inherit a handler.
static void on_broken_pipe(int number) {
    (void)number;
}

static bool run(int argc, char **argv, int *status, Error *error) {
    if (argc == 2 && text_equal(argv[1], "check"))
        return tunnel_isolate(error);
    bool serves = argc > 4 && text_equal(argv[1], "serve");
    bool connects = argc > 5 && text_equal(argv[1], "connect");
    if (!serves && !connects)
        return error_set(error, ERROR_USAGE,
                         "this is a part of `honecc worker` and of --cluster wq");
    if (!channel_set_password(argv[2], error))
        return false;
    int port = (int)strtol(argv[3], NULL, 10);
    return serves ? tunnel_serve(port, argv + 4, status, error)
                  : tunnel_connect(argv[4], port, argv + 5, status, error);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, on_broken_pipe);
    int status = 0;
    Error error;
    if (!run(argc, argv, &status, &error)) {
        fprintf(stderr, "%s\n", error.message);
        status = 1;
    }
    // OpenSSL's exit handlers would free what the threads still use.
    _exit(status);
}
