// Finds out which objects of a link were compiled under a recipe, without running the link.
#pragma once

#include "toolchain/command.h"

// An object that the call names, or a member of an archive that it names.
typedef struct {
    char *path;   // of the object or its archive
    char *source; // from its stamp; without one, the base name that its symbols give, or NULL
    Hash recipe;  // 0 if it has no stamp
    char *folder; // of that recipe, or NULL
    bool is_member;
} LinkedObject;

// Starts as {0}.
typedef struct {
    LinkedObject *items;
    int count;
    int stamped;
} LinkedObjects;

// `folder` is where the call runs.
void linked_objects_read(const CompilerCommand *call, const char *folder, LinkedObjects *objects);
void linked_objects_release(LinkedObjects *objects);

// Whether an object with a stamp, and outside any archive, defines main().
bool linked_objects_have_tuned_main(const LinkedObjects *objects);
