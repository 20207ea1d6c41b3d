// Makeflow and Work Queue, which are run as commands: which of their engines is wanted, where their
// programs are, and the password that home and its workers share.
#pragma once

#include "util/text.h"

#define PASSWORD_FILE "cluster-password"

enum { USUAL_PORT = 9123 };

typedef enum { ENGINE_LOCAL, ENGINE_WQ, ENGINE_SLURM, ENGINE_CONDOR, ENGINE_COUNT } Engine;

// As the user and Makeflow call them.
extern const char *const engine_names[ENGINE_COUNT + 1];

typedef struct {
    bool wanted;
    Engine engine;
    int port;             // for Work Queue
    const char *password; // its file; NULL for the usual one
    int jobs;             // tasks at once, where there are no workers to count
    int batch;            // tasks in one workflow
    bool lenient;         // a worker may have another compiler or processor
    Strings sent;         // files and folders that the workers need besides
    Strings settings;     // the user's own, by name and text, for the workers to read again
} ClusterOptions;

void cluster_options_release(ClusterOptions *options);

// Finds out before any work whether the engine can be started, and makes a password if it lacks
// one.
bool engine_check(const ClusterOptions *options, Error *error);

// The path of one of its programs, or NULL. The caller frees it.
char *engine_program(const char *name, Error *error);

// The password's file: `named`, or else the usual one. NULL if the user has no home.
char *password_path(const char *named, Error *error);

// Writes the password to a new file for the tunnel, without what editors add, such as a line's
// end. With `to` NULL it only checks. A file that others can read is refused.
bool password_copy(const char *named, const char *to, Error *error);
