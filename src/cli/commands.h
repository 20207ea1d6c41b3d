// Declares the subcommands. Each has a file of its own, which reads the arguments, calls the
// library and formats the result.
#pragma once

#include "cli/options.h"

// The launcher needs the names too, and must link none of the code.
#define EACH_COMMAND(X)                                                                            \
    X(tune)                                                                                        \
    X(suggest)                                                                                     \
    X(verify)                                                                                      \
    X(refresh)                                                                                     \
    X(export)                                                                                      \
    X(status)                                                                                      \
    X(explain)                                                                                     \
    X(report)                                                                                      \
    X(exec)                                                                                        \
    X(compare)                                                                                     \
    X(features)                                                                                    \
    X(train) X(eval) X(experience) X(survey) X(cl) X(omp) X(simulate) X(worker) X(doctor)

enum { EXIT_UNUSABLE = 1, EXIT_USAGE = 2, EXIT_MACHINE = 3, EXIT_INTERRUPTED = 130 };

// One run of a subcommand: its arguments, and what it produces.
typedef struct {
    Settings settings;
    Strings words;  // the arguments that are not options
    Strings passed; // the arguments after --
    double started;

    Buffer output; // printed when the command is done
    int status;    // the exit status, unless the command fails
} Invocation;

typedef struct {
    const char *name, *summary;
    const char *usage;    // lines, each starting with "honecc"
    const char *examples; // text that follows the options
    OptionScope scope;    // which options it takes
    bool takes_words;
    bool takes_command; // its first word, and all that follows, is another program's
    bool (*run)(Invocation *invocation, Error *error);
} Subcommand;

#define DECLARE_COMMAND(name) extern const Subcommand name##_command;
EACH_COMMAND(DECLARE_COMMAND)
