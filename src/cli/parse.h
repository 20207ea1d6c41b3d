// Reads an option's text as a number or as names. If the option is absent, the result keeps its
// value; only the last three functions have defaults of their own.
#pragma once

#include "cli/options.h"
#include "cluster/engine.h"

#include <stdint.h>

// Fails with a message that option `name` is `text`, but must be `wanted`.
bool parse_refuse(const char *name, const char *text, const char *wanted, Error *error);

// Both read an integer from `least` to `most`. `text` may be NULL.
bool parse_number(const char *name, const char *text, long least, long most, long *number,
                  Error *error);
bool parse_whole(const Settings *settings, const char *name, long least, long most, long *number,
                 Error *error);

// Finds the option's index among the NULL-terminated `names`, ignoring case.
bool parse_one(const Settings *settings, const char *name, const char *const *names, int *index,
               Error *error);

// Sets bit i if the option lists `names[i]`. Names are separated by commas, spaces or plus signs.
bool parse_some(const Settings *settings, const char *name, const char *const *names,
                unsigned *bits, Error *error);

bool parse_jobs(const Settings *settings, int *jobs, Error *error);
// `lenient` is whether other machines are allowed. The options point into `settings`.
bool parse_cluster(const Settings *settings, bool lenient, ClusterOptions *options, Error *error);
bool parse_seed(const Settings *settings, uint64_t *seed, Error *error);
