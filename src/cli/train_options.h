// Turns settings into what `features`, `train` and `eval` work with.
#pragma once

#include "cli/commands.h"
#include "policy/worker_pool.h"
#include "train/options.h"

// The only word of the command line. `what` says what it should be, and `example` shows it.
bool train_options_word(const Invocation *invocation, const char *what, const char *example,
                        const char **word, Error *error);

// The setup points into `settings`. Its cost stays as it is without --cost.
bool train_options_setup(const Settings *settings, PoolOptions *setup, Error *error);
bool train_options_read(const Settings *settings, TrainOptions *train_options, Error *error);
