// The user's folder while honecc works in it: the lock, the store, scratch, and their own commands.
#pragma once

#include "build/graph.h"
#include "project/request.h"
#include "project/scratch.h"
#include "store/store.h"

#include <time.h>

#define PROJECT_FOLDER ".honecc"
#define PROGRAMS_FOLDER "programs"

// The store's list of the settings that the last tuning was given.
#define LAST_TUNING "last tuning"

typedef struct {
    char *root;    // the working folder
    char *home;    // .honecc
    char *scratch; // a folder outside, which is emptied at the start and removed at the end
    Scratch outside;
    int lock, file_lock;
    Store *store;
    Strings compiled; // the build's outputs that come of its compiles, as last recorded
    Outputs outputs;
    double build_seconds, check_seconds;
    time_t rebuilt_at; // when the latest build after the recorded one began
    bool altered;      // the tree holds a trial build, or a part of one
} Project;

// Makes the folder, so that git ignores it.
bool project_make_home(const char *home, Error *error);

// Fails within seconds if another honecc is at work in this folder.
bool project_open(Project *project, Error *error);

// A trial that the tree still holds is discarded.
void project_close(Project *project);

// Runs the user's build without a recipe, and records it.
bool project_record(Project *project, const Request *request, Recording *recording, Error *error);

typedef struct {
    const char *recipe;     // a folder; NULL for the baseline
    const char *counts;     // as in a BuildRequest
    Exclusions *exclusions; // takes what the guards find, of which no build then warns; may be NULL
    const char *cache;      // the replay's, from which the build may take results; may be NULL
    const Strings *variables; // more for the build's environment, as NAME=VALUE; may be NULL
} BuildEnv;

typedef struct {
    bool succeeded;
    Buffer printed;
    double cpu; // seconds, of the last command
} CommandResult;

// Runs the user's build again, from its first compile. Its failure is no error.
bool project_rebuild(Project *project, const Request *request, BuildEnv env, CommandResult *ran,
                     Error *error);

// Returns a folder in scratch for the recipe of a build, where no clean removes it. The caller
// frees it.
char *project_staged_recipe(const Project *project);

// Returns the folder in which the launcher leaves its entries during such builds
// (launcher/status.h). The caller frees it.
char *project_status_folder(const Project *project);

// Runs the user's build again under a staged copy of the recipe's folder.
bool project_rebuild_under(Project *project, const Request *request, Exclusions *exclusions,
                           CommandResult *ran, Error *error);

// Runs the user's check, if there is one, on the tree as it stands.
bool project_check(Project *project, const Request *request, BuildEnv env, CommandResult *ran,
                   Error *error);

// Accepts the trial build in the tree, so that closing the project leaves it there.
bool project_keep_build(Project *project, Error *error);

// If the tree holds a trial build, builds it without a recipe.
bool project_restore(Project *project, const Request *request, Error *error);

// Returns the launcher's warning in what a build printed, or NULL. The caller frees it.
char *command_result_warning(const CommandResult *ran);
