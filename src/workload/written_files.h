// Compares the files that a run writes with those of the baseline's first run, though no --output
// names them.
//
// The user has not promised that such a file is the same each time. So a difference counts only
// once the baseline has been run again and has not shown one in the same file. What the baseline
// itself varies is left out from then on. After written_keep, any thread may call these functions.
#pragma once

#include "workload/reference.h"

enum { MOST_WRITTEN_FILES = 100000 };

typedef struct WrittenFiles WrittenFiles;

// The copies of the baseline's files go into `scratch`.
WrittenFiles *written_new(const Workloads *workloads, const char *scratch);
void written_free(WrittenFiles *written);

// Takes a watched run of the baseline as the reference for its workload.
bool written_keep(WrittenFiles *written, const Run *run, Error *error);
// Returns whether the reference run wrote any file.
bool written_any(const WrittenFiles *written, int workload);
// Returns the value for Run.tracked.
const Strings *written_tracked(const WrittenFiles *written, int workload);

// Leaves out whatever this further run of the baseline has written differently, and names it on
// standard error. Returns whether there was any such file.
bool written_learn(WrittenFiles *written, const Run *run);

// Adds a name and a description for each file in which the run differs. A run that writes too many
// files gets a fault instead.
void written_compare(WrittenFiles *written, const Run *run, Strings *differences, Fault *fault);

// Returns the description of the first of `differences` whose file is not left out, or NULL.
const char *written_first_difference(WrittenFiles *written, int workload,
                                     const Strings *differences);

// What the verdict "same output" rests on. Starts as {0}.
typedef struct {
    bool status_only; // the workloads print and write nothing that is compared
    int files;        // how many are compared, including those of --output
    Strings left_out; // a * stands for the part of a name that varies
} Compared;

// Adds the files that are compared and left out. Returns whether --ignore leaves anything of them.
bool written_describe(WrittenFiles *written, Compared *compared);
void compared_release(Compared *compared);

// Returns the first few names of a list, for a message. The caller frees the text.
char *written_list_names(const Strings *names);

// Hashes the names and contents of the files that are compared.
Hash written_hash(WrittenFiles *written, int workload);
