// The bundle is what all tasks of one run share: an archive of files, and a brief that says what
// they are for. The engine sends it to each worker once.
//
// A worker sees the files at the paths that they have at home, since build systems and commands are
// full of those.
#pragma once

#include "cluster/engine.h"

#define MANIFEST_FILE "kit.brief"
#define ARCHIVE_FILE "kit.tar"

// Starts as {0}.
typedef struct {
    const char *trade; // see daemon.h
    Strings members;   // resolved paths of files and folders
    Strings left_out;  // those within them that stay at home
    Strings notes;     // for the trade: names and texts by turns
    bool whole;        // a task needs a machine to itself
} Bundle;

void bundle_release(Bundle *bundle);

// Writes both files into `folder`. The archive may hold 2 GiB, in folders up to 128 deep.
bool bundle_pack(const Bundle *bundle, const ClusterOptions *options, const char *folder,
                 Error *error);

// The rest is for workers. A brief is a list of names and texts by turns.

bool manifest_read(const char *path, Strings *manifest, Error *error);
void manifest_settings(const Strings *manifest, Strings *settings);

// Fails, saying how the two differ, unless `own` is the brief's text of this name or the user has
// allowed other machines.
bool manifest_compare(const Strings *manifest, const char *name, const char *own, Error *error);

bool bundle_unpack(const char *archive, const char *place, Error *error);

// Moves the calling process, which must have one thread, into a likeness of home: its folder, its
// variables, and the files that have been unpacked at `place`. Fails if this machine is unlike it.
bool bundle_enter(const Strings *manifest, const char *place, Error *error);
