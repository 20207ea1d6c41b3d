// Turns settings into what `features`, `train` and `eval` work with.
#pragma once

#include "cli/commands.h"
#include "policy/worker_pool.h"
#include "train/options.h"

// Finds the command line's only argument. For the error message, `what` says what the argument
// should be, and `example` shows a command.
bool train_options_word(const Invocation *invocation, const char *what, const char *example,
                        const char **word, Error *error);

// The pool's options point into `settings`. Without --cost, their cost keeps its value.
bool pool_options_read(const Settings *settings, PoolOptions *pool_options, Error *error);
bool train_options_read(const Settings *settings, TrainOptions *train_options, Error *error);
