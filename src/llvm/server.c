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

static bool obey(Module *module, MessageType word, const char *text, Buffer *answer, Error *error) {
    Features features;
    Hash hash;
    switch (word) {
    case REQUEST_STEP:
        return module_step(module, text, error);
    case REQUEST_BODIES:
        module_keep_bodies(module);
        return true;
    case REQUEST_SAVE:
        return module_write(module, text, error);
    case REQUEST_ASSEMBLY:
    case REQUEST_OBJECT:
        return module_emit(module, (Emission){text + 1, *text == 'z', word == REQUEST_ASSEMBLY},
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
    return done ? message_send(socket, ANSWER_DONE, answer->data, answer->size)
                : message_send(socket, ANSWER_FAILED, error->message, strlen(error->message));
}

// The process ends after this, so the module is not freed.
static void serve_one(int socket, const char *path) {
    Error error;
    Buffer asked = {0}, answer = {0};
    Module *module = module_read(path, &error);
    bool open = reply(socket, module != NULL, &answer, &error) && module;
    for (MessageType word; open && message_receive(socket, INFINITY, &word, &asked);) {
        bool done = obey(module, word, buffer_text(&asked), &answer, &error);
        open = reply(socket, done, &answer, &error) && word != REQUEST_CLOSE;
        buffer_release(&answer);
    }
    buffer_release(&asked);
}

bool serve_modules(int socket) {
    module_prepare_targets();
    Buffer path = {0};
    int status = 0;
    for (MessageType word; status == 0 && message_receive(socket, INFINITY, &word, &path);) {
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
