// Packs and unpacks the bundle, which is the input that all tasks of one run share: an archive of
// files, and a manifest that says what they are for. The engine sends it to each worker once.
//
// A worker sees the files at the same paths as the coordinator, because build systems and commands
// are full of absolute paths.
#pragma once

#include "cluster/engine.h"

#define MANIFEST_FILE "kit.brief"
#define ARCHIVE_FILE "kit.tar"

// Starts as {0}.
typedef struct {
    const char *job_kind; // the name of a JobKind (daemon.h)
    Strings members;      // resolved paths of files and folders
    Strings left_out;     // paths within the members that are not sent
    Strings notes;        // more pairs of name and value for the manifest
    bool whole;           // a task needs a machine to itself
} Bundle;

void bundle_release(Bundle *bundle);

// Writes both files into `folder`. The archive may hold 2 GiB, in folders up to 128 deep.
bool bundle_pack(const Bundle *bundle, const ClusterOptions *options, const char *folder,
                 Error *error);

// The remaining functions are for workers. A manifest is a list in which names and values
// alternate.

bool manifest_read(const char *path, Strings *manifest, Error *error);
void manifest_settings(const Strings *manifest, Strings *settings);

// Fails, saying how the two differ, unless `own` is the manifest's value for `name` or the user has
// allowed other machines.
bool manifest_compare(const Strings *manifest, const char *name, const char *own, Error *error);

bool bundle_unpack(const char *archive, const char *place, Error *error);

// Gives the calling process, which must have one thread, the coordinator's working folder and
// variables, and the files that have been unpacked at `place`. Fails if the two machines have
// different processors.
bool bundle_enter(const Strings *manifest, const char *place, Error *error);
