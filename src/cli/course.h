// Turns settings into what `features`, `train` and `eval` work with.
#pragma once

#include "cli/commands.h"
#include "policy/course.h"
#include "policy/lab.h"

// The only word of the command line. `what` says what it should be, and `example` shows it.
bool course_word(const Invocation *invocation, const char *what, const char *example,
                 const char **word, Error *error);

// The setup points into `settings`. Its cost stays as it is without --cost.
bool course_setup(const Settings *settings, Setup *setup, Error *error);
bool course_read(const Settings *settings, Course *course, Error *error);
