// Sets up Makeflow and Work Queue, which are run as commands: checks the engine that the user has
// chosen, finds its programs, and keeps the password that the coordinator shares with its workers.
#pragma once

#include "util/text.h"

#define PASSWORD_FILE "cluster-password"

enum { DEFAULT_PORT = 9123 };

typedef enum { ENGINE_LOCAL, ENGINE_WQ, ENGINE_SLURM, ENGINE_CONDOR, ENGINE_COUNT } Engine;

// The user and Makeflow call the engines by the same names.
extern const char *const engine_names[ENGINE_COUNT + 1];

typedef struct {
    bool wanted;
    Engine engine;
    int port;             // for Work Queue
    const char *password; // its file; NULL for the default one
    int jobs;             // tasks at once, where there are no workers to count
    int batch;            // tasks in one workflow
    bool lenient;         // a worker may have another compiler or processor
    Strings sent;         // files and folders that the workers need besides
    Strings settings;     // the user's own, as names and values, for the workers to read again
} ClusterOptions;

void cluster_options_release(ClusterOptions *options);

// Checks before any work that the engine can be started, and makes a password if there is none.
bool engine_check(const ClusterOptions *options, Error *error);

// Returns the path of one of the engine's programs, or NULL. The caller frees it.
char *engine_program(const char *name, Error *error);

// Returns the password's file: `named`, or else the default one. Fails if the user has no home.
char *password_path(const char *named, Error *error);

// Writes the password to a new file for the tunnel, without what editors add, such as a line's end.
// If `to` is NULL, only checks the password. A file that others can read is refused.
bool password_copy(const char *named, const char *to, Error *error);
