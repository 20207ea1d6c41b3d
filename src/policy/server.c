#include "policy/server.h"

#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool start_server(Server *server, Error *error) {
    char *program = path_of_helper("honecc-passes");
    bool started = false;
    if (file_exists(program)) {
        Job job = {.argv = (char *const[]){program, "--serve", NULL},
                   .limits.memory = workers_memory() / (size_t)(workers_available() + 1)};
        started = rpc_start(&server->peer, job, error);
    } else {
        error_set(error, ERROR_MACHINE,
                  "this honecc was built without LLVM, which the models need");
        error_note(error, "Install llvm-" HONECC_LLVM_VERSION "-dev, and build honecc again.");
    }
    free(program);
    return started;
}

void server_stop(Server *server) {
    rpc_stop(&server->peer);
    server->module_open = false;
}

bool server_ask(Server *server, MessageType type, const char *text, Buffer *answer, Error *error) {
    Buffer content = {0};
    RpcReply reply = rpc_request(&server->peer, type, text,
                                 server->timeout > 0 ? server->timeout : INFINITY, &content);
    if (!server->peer.running)
        server->module_open = false;
    if (reply == REPLY_DONE && answer)
        buffer_append(answer, buffer_text(&content), content.size);
    else if (reply == REPLY_FAILED)
        error_set(error, ERROR_PROJECT, "%.500s", buffer_text(&content));
    else if (reply == REPLY_CRASH && cancel_check(error))
        error_set(error, ERROR_PROJECT, "LLVM crashed, or ran out of memory");
    else if (reply == REPLY_LATE && cancel_check(error))
        error_set(error, ERROR_PROJECT, "LLVM took more than %.0f s", server->timeout);
    buffer_release(&content);
    return reply == REPLY_DONE;
}

bool server_open(Server *server, const char *bitcode, Error *error) {
    if (server->module_open && !server_ask(server, REQUEST_CLOSE, "", NULL, error) &&
        error->kind != ERROR_PROJECT)
        return false;
    server->module_open = false;
    if (!server->peer.running && !start_server(server, error))
        return false;
    server->module_open = server_ask(server, REQUEST_OPEN, bitcode, NULL, error);
    return server->module_open;
}

bool server_step(Server *server, const char *step, Error *error) {
    double started = clock_now();
    bool done = server_ask(server, REQUEST_STEP, step, NULL, error);
    server->passing += clock_now() - started;
    return done;
}

bool server_fetch(Server *server, MessageType type, const char *text, void *answer, size_t size,
                  Error *error) {
    Buffer content = {0};
    bool done = server_ask(server, type, text, &content, error);
    if (done && content.size < size)
        done = error_set(error, ERROR_MACHINE, "honecc-passes is from another version of honecc");
    if (done)
        memcpy(answer, buffer_text(&content), size);
    buffer_release(&content);
    return done;
}
