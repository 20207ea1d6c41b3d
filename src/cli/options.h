// Holds options as pairs of a name and a text. They may come from the command line, honecc.ini or
// the last tuning, so one table describes them and one reader turns them into values.
#pragma once

#include "util/text.h"

#define INI_FILE "honecc.ini"

// Each bit stands for a subcommand that takes an option.
typedef enum {
    FOR_TUNE = 1 << 0, // and the others that take its options
    FOR_COMPARE = 1 << 1,
    FOR_EXPLAIN = 1 << 2, // and status
    FOR_EXEC = 1 << 3,
    FOR_DOCTOR = 1 << 4,
    FOR_SIMULATE = 1 << 5,
    FOR_FEATURES = 1 << 6,
    FOR_TRAIN = 1 << 7,
    FOR_EVAL = 1 << 8,
    FOR_EXPERIENCE = 1 << 9,
    FOR_CL = 1 << 10,
    FOR_OMP = 1 << 11,
    FOR_WORKER = 1 << 12,
    FOR_REPORT = 1 << 13,
    FOR_EXPORT = 1 << 14,
    FOR_INI = 1 << 15, // only in honecc.ini; on the command line it is a plain argument
} OptionScope;

typedef struct {
    Strings pairs; // name, text, name, text…
} Settings;

void settings_add(Settings *settings, const char *name, const char *text);

// Adds the source files of `honecc tune FILE...`, and the arguments of their program.
void settings_add_files(Settings *settings, const Strings *files, const Strings *arguments);

// Returns the text of an option, or NULL.
const char *settings_get(const Settings *settings, const char *name);
void settings_get_all(const Settings *settings, const char *name, Strings *texts);
bool settings_is_on(const Settings *settings, const char *name);

// Adds the options of `defaults` that `settings` lacks. A build given as files overrides a default
// one given as a command, and the other way round.
void settings_merge_defaults(Settings *settings, const Settings *defaults);
void settings_release(Settings *settings);

// Takes the option that `argv` starts with. Returns the number of arguments used, or 0 on an error.
int settings_take_option(Settings *settings, OptionScope scope, char *const *argv, Error *error);

// Takes one `key = value` of honecc.ini.
bool settings_take_key(Settings *settings, const char *key, const char *value, Error *error);

// Adds a line of --help for each option of the scope.
void settings_describe(OptionScope scope, Buffer *text);
