#include "policy/server.h"

#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool start_program(Server *server, char *program, Error *error) {

    if (!file_exists(program)) {
        error_set(error, ERROR_MACHINE,
                  "this honecc was built without LLVM, which the models need");
        return error_note(error,
                          "Install llvm-" HONECC_LLVM_VERSION "-dev, and build honecc again.");
    }
    Job job = {.argv = (char *const[]){program, "--serve", NULL},
               .limits.memory = workers_memory() / (size_t)(workers_available() + 1)};
    return rpc_start(&server->peer, job, error);
}

void server_stop(Server *server) {
    rpc_stop(&server->peer);
    server->open = false;
}

bool server_ask(Server *server, MessageType word, const char *text, Buffer *answer, Error *error) {
    Buffer said = {0};
    RpcReply reply = rpc_request(&server->peer, word, text,
                                 server->patience > 0 ? server->patience : INFINITY, &said);
    server->open &= server->peer.running;
    if (reply == REPLY_DONE && answer)
        buffer_append(answer, buffer_text(&said), said.size);
    else if (reply == REPLY_FAILED)
        error_set(error, ERROR_PROJECT, "%.500s", buffer_text(&said));
    else if (reply == REPLY_CRASH && cancel_check(error))
        error_set(error, ERROR_PROJECT, "LLVM crashed, or ran out of memory");
    else if (reply == REPLY_LATE && cancel_check(error))
        error_set(error, ERROR_PROJECT, "LLVM took more than %.0f s", server->patience);
    buffer_release(&said);
    return reply == REPLY_DONE;
}

bool server_open(Server *server, const char *bitcode, Error *error) {
    if (server->open && !server_ask(server, REQUEST_CLOSE, "", NULL, error) &&
        error->kind != ERROR_PROJECT)
        return false;
    char *program = path_of_part("honecc-passes");
    server->open = (server->peer.running || start_program(server, program, error)) &&
                   server_ask(server, REQUEST_OPEN, bitcode, NULL, error);
    free(program);
    return server->open;
}

bool server_step(Server *server, const char *step, Error *error) {
    double started = clock_now();
    bool done = server_ask(server, REQUEST_STEP, step, NULL, error);
    server->passing += clock_now() - started;
    return done;
}

bool server_fetch(Server *server, MessageType word, const char *text, void *answer, size_t size,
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
