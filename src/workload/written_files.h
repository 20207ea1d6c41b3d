// Compares the files that a run writes with those of the baseline's first run, though no --output
// names them.
//
// Nobody has promised that such a file repeats, so a difference counts only once the baseline has
// been run again and has not shown one in the same file. What the baseline itself varies is left
// out from then on. After written_keep, any thread may call these.
#pragma once

#include "workload/command.h"

enum { MOST_WRITTEN_FILES = 100000 };

typedef struct Written Written;

// `scratch` takes the copies of the baseline's files.
Written *written_new(const Workloads *workloads, const char *scratch);
void written_free(Written *written);

// Takes a watched run of the baseline as the reference for its workload.
bool written_keep(Written *written, const Run *run, Error *error);
// Whether that run wrote any file.
bool written_any(const Written *written, int workload);
// For Run.tracked.
const Strings *written_tracked(const Written *written, int workload);

// Leaves out whatever this further run of the baseline has written differently, and names it on
// standard error. Gives whether there was any such file.
bool written_learn(Written *written, const Run *run);

// Adds a name and a description for each file in which the run differs. A run that writes too many
// is a fault instead.
void written_compare(Written *written, const Run *run, Strings *differences, Fault *fault);

// The description of the first of those differences whose file is not left out, or NULL.
const char *written_first_difference(Written *written, int workload, const Strings *differences);

// What the verdict "same output" rests on. Starts as {0}.
typedef struct {
    bool status_only; // the workloads print and write nothing that is compared
    int files;        // that are compared, with those of --output
    Strings left_out; // a * stands for the part of a name that varies
} Compared;

// Adds the files that are compared and left out. Gives whether --ignore leaves anything of them.
bool written_describe(Written *written, Compared *compared);
void compared_release(Compared *compared);

// The first few names of a list, for a message. The caller frees them.
char *written_list_names(const Strings *names);

// Of the names and contents of the files that are compared.
Hash written_hash(Written *written, int workload);
