// Runs the application under the layer: to rank its launches, to capture them, and for the claim.
#pragma once

#include "measure/arena.h"
#include "opencl/commission.h"

// One kind of launch.
typedef struct {
    Hash key;
    double seconds, longest;
    int count;
    unsigned digests[MOST_ARGUMENTS];
    bool steady[MOST_ARGUMENTS]; // that argument has had one value
} Usage;

// Starts as {0}.
typedef struct {
    Arena arena;
    char *folder; // for the layer's notes, which a view of the project would swallow
    Contender plain;
    Contender rerun; // the same for the arena's own use, with notes that no measurement reads
    Usage *usages;   // the dearest first
    int count;
    double seconds; // of them all
} Host;

// Adds the variables that load the layer, as NAME=VALUE. `recipe` is a folder, or NULL.
bool host_environment(const char *recipe, Strings *environment, Error *error);

// Runs it twice, and ranks its launches. The host must be released, whatever happens.
bool host_study(Host *host, const Commission *commission, Error *error);
void host_release(Host *host);
// Of the files on a kind of launch (inject/notes.h). The caller frees it.
char *host_stem(const Host *host, const Usage *usage);
// Runs it once more, for the launches that are wanted.
bool host_capture(const Host *host, Error *error);

// The seconds that the claim takes at the least.
double host_claim_seconds(const Host *host);
// Measures it with the recipe in this folder against without, and sets the harvest's basis and
// figures; or its detail, if the recipe must not be kept.
bool host_claim(const Host *host, const char *recipe, double seconds, Harvest *harvest,
                Error *error);
