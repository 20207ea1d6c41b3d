// Reads one option's text as a number or as names. Each leaves its result alone if the option is
// absent.
#pragma once

#include "cli/options.h"
#include "cluster/engine.h"

#include <stdint.h>

bool parse_refuse(const char *name, const char *text, const char *wanted, Error *error);

// `text` may be NULL.
bool parse_number(const char *name, const char *text, long least, long most, long *number,
                  Error *error);
bool parse_whole(const Settings *settings, const char *name, long least, long most, long *number,
                 Error *error);

// The index of one of the NULL-terminated `names`, in any letter case.
bool parse_one(const Settings *settings, const char *name, const char *const *names, int *index,
               Error *error);

// A bit for each that is named, in lists parted by commas, spaces or plus signs.
bool parse_some(const Settings *settings, const char *name, const char *const *names,
                unsigned *bits, Error *error);

bool parse_jobs(const Settings *settings, int *jobs, Error *error);
// `lenient` is whether other machines are allowed. The options point into `settings`.
bool parse_cluster(const Settings *settings, bool lenient, ClusterOptions *options, Error *error);
bool parse_seed(const Settings *settings, uint64_t *seed, Error *error);
