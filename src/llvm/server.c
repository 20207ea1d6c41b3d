#include "llvm/server.h"

#include "process/message.h"
#include "util/memory.h"
#include "llvm/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_relations(const Module *module, Buffer *answer) {
    Relations *relations = memory_new(1, sizeof *relations);
    features_observe_relations(module, relations);
    buffer_append(answer, relations, sizeof *relations);
    free(relations);
}

static bool handle_request(Module *module, MessageType type, const char *text, Buffer *answer,
                           Error *error) {
    Features features;
    Hash hash;
    switch (type) {
    case REQUEST_STEP:
        return module_step(module, text, error);
    case REQUEST_KEEP_BODIES:
        module_keep_bodies(module);
        return true;
    case REQUEST_SAVE:
        return module_write(module, text, error);
    case REQUEST_ASSEMBLY:
    case REQUEST_OBJECT:
        return module_emit(module,
                           (Emission){.pipeline = text + 1,
                                      .for_size = *text == 'z',
                                      .as_text = type == REQUEST_ASSEMBLY},
                           answer, error);
    case REQUEST_FEATURES:
        for (int granularity = 0; granularity < GRANULARITY_COUNT; granularity++)
            if (text_equal(text, granularity_names[granularity]))
                features_observe_parts(module, (Granularity)granularity, answer);
        return true;
    case REQUEST_FAST_FEATURES:
        features_observe_module(module, false, &features);
        buffer_append(answer, &features, sizeof features);
        return true;
    case REQUEST_RELATIONS:
        add_relations(module, answer);
        return true;
    case REQUEST_HASH:
        hash = module_hash(module);
        buffer_append(answer, &hash, sizeof hash);
        return true;
    default:
        return true;
    }
}

static bool reply(int socket, bool done, const Buffer *answer, const Error *error) {
    if (!done)
        return message_send(socket, ANSWER_FAILED, error->message, strlen(error->message));
    return message_send(socket, ANSWER_DONE, answer->data, answer->size);
}

// The process ends after this, so the module is not freed.
static void serve_one(int socket, const char *path) {
    Error error;
    Buffer request = {0}, answer = {0};
    Module *module = module_read(path, &error);
    bool sent = reply(socket, module != NULL, &answer, &error);
    if (!module)
        return;
    MessageType type;
    while (sent && message_receive(socket, INFINITY, &type, &request)) {
        bool done = handle_request(module, type, buffer_text(&request), &answer, &error);
        sent = reply(socket, done, &answer, &error);
        buffer_release(&answer);
        if (type == REQUEST_CLOSE)
            break;
    }
    buffer_release(&request);
}

bool serve_modules(int socket) {
    module_prepare_targets();
    Buffer path = {0};
    int status = 0;
    MessageType type;
    while (status == 0 && message_receive(socket, INFINITY, &type, &path)) {
        pid_t child = fork();
        if (child == 0) {
            serve_one(socket, buffer_text(&path));
            _exit(0);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0)
            status = -1;
    }
    buffer_release(&path);
    return status == 0;
}
