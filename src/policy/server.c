#include "policy/server.h"

#include "base/file.h"
#include "base/path.h"
#include "base/stop.h"
#include "base/workers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool start_program(Server *server, char *program, Error *error) {
    int ends[2];
    if (!file_exists(program)) {
        error_set(error, ERROR_MACHINE,
                  "this honecc was built without LLVM, which the models need");
        return error_note(error,
                          "Install llvm-" HONECC_LLVM_VERSION "-dev, and build honecc again.");
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot start %s", program);
    Job job = {.argv = (char *const[]){program, "--serve", NULL},
               .output = ends[1],
               .limits.memory = workers_memory() / (size_t)(workers_available() + 1)};
    server->running = process_start(&job, &server->process, error);
    server->socket = ends[0];
    close(ends[1]);
    if (!server->running)
        close(ends[0]);
    return server->running;
}

void server_stop(Server *server) {
    if (server->running) {
        process_abandon(&server->process);
        close(server->socket);
    }
    server->running = server->open = false;
}

bool server_ask(Server *server, Word word, const char *text, Buffer *answer, Error *error) {
    double limit = server->patience > 0 ? clock_now() + server->patience : INFINITY;
    Buffer said = {0};
    Word reply = ANSWER_FAILED;
    if (!wire_send(server->socket, word, text, strlen(text)) ||
        !wire_receive(server->socket, fmin(limit, stop_deadline()), &reply, &said)) {
        server_stop(server);
        buffer_release(&said);
        return stop_check(error) &&
               (clock_now() < limit
                    ? error_set(error, ERROR_PROJECT, "LLVM crashed, or ran out of memory")
                    : error_set(error, ERROR_PROJECT, "LLVM took more than %.0f s",
                                server->patience));
    }
    if (reply != ANSWER_DONE)
        error_set(error, ERROR_PROJECT, "%.500s", buffer_text(&said));
    else if (answer)
        buffer_append(answer, buffer_text(&said), said.size);
    buffer_release(&said);
    return reply == ANSWER_DONE;
}

bool server_open(Server *server, const char *bitcode, Error *error) {
    if (server->open && !server_ask(server, ASK_CLOSE, "", NULL, error) &&
        error->kind != ERROR_PROJECT)
        return false;
    char *program = path_of_part("honecc-passes");
    server->open = (server->running || start_program(server, program, error)) &&
                   server_ask(server, ASK_OPEN, bitcode, NULL, error);
    free(program);
    return server->open;
}

bool server_step(Server *server, const char *step, Error *error) {
    double started = clock_now();
    bool done = server_ask(server, ASK_STEP, step, NULL, error);
    server->passing += clock_now() - started;
    return done;
}

bool server_fetch(Server *server, Word word, const char *text, void *answer, size_t size,
                  Error *error) {
    Buffer said = {0};
    bool done = server_ask(server, word, text, &said, error) &&
                (said.size >= size ||
                 error_set(error, ERROR_MACHINE, "honecc-passes is of another version"));
    if (done)
        memcpy(answer, buffer_text(&said), size);
    buffer_release(&said);
    return done;
}
