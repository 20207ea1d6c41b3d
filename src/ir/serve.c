#include "ir/serve.h"

#include "base/memory.h"
#include "base/wire.h"
#include "ir/observe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_relations(const Module *module, Buffer *answer) {
    Relations *relations = memory_new(1, sizeof *relations);
    observe_relations(module, relations);
    buffer_append(answer, relations, sizeof *relations);
    free(relations);
}

static bool obey(Module *module, Word word, const char *text, Buffer *answer, Error *error) {
    Features features;
    Hash hash;
    switch (word) {
    case ASK_STEP:
        return module_step(module, text, error);
    case ASK_BODIES:
        module_keep_bodies(module);
        return true;
    case ASK_SAVE:
        return module_write(module, text, error);
    case ASK_ASSEMBLY:
    case ASK_OBJECT:
        return module_emit(module, (Emission){text + 1, *text == 'z', word == ASK_ASSEMBLY}, answer,
                           error);
    case ASK_FEATURES:
        for (int grain = 0; grain < GRAIN_COUNT; grain++)
            if (text_equal(text, grain_names[grain]))
                observe_parts(module, (Grain)grain, answer);
        return true;
    case ASK_GLANCE:
        observe_module(module, false, &features);
        buffer_append(answer, &features, sizeof features);
        return true;
    case ASK_RELATIONS:
        add_relations(module, answer);
        return true;
    case ASK_HASH:
        hash = module_hash(module);
        buffer_append(answer, &hash, sizeof hash);
        return true;
    default:
        return true;
    }
}

static bool reply(int socket, bool done, const Buffer *answer, const Error *error) {
    return done ? wire_send(socket, ANSWER_DONE, answer->data, answer->size)
                : wire_send(socket, ANSWER_FAILED, error->message, strlen(error->message));
}

// The process ends after this, so the module is not freed.
static void serve_one(int socket, const char *path) {
    Error error;
    Buffer asked = {0}, answer = {0};
    Module *module = module_read(path, &error);
    bool open = reply(socket, module != NULL, &answer, &error) && module;
    for (Word word; open && wire_receive(socket, INFINITY, &word, &asked);) {
        bool done = obey(module, word, buffer_text(&asked), &answer, &error);
        open = reply(socket, done, &answer, &error) && word != ASK_CLOSE;
        buffer_release(&answer);
    }
    buffer_release(&asked);
}

bool serve_modules(int socket) {
    module_prepare_targets();
    Buffer path = {0};
    int status = 0;
    for (Word word; status == 0 && wire_receive(socket, INFINITY, &word, &path);) {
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
