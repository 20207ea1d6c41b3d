// The interface between an instrumented program or library (profile_hook.c) and the library that
// is preloaded while a profile is taken (bin/profile_writer.c).
#pragma once

#include <stdbool.h>

#define PROFILE_REGISTER "honecc_profile_register"

// Sets the counters to zero, after writing them if asked to.
typedef void ProfileFlush(bool writes);

// Adds or removes a program's or library's function.
typedef void ProfileRegister(ProfileFlush *flush, bool is_loaded);
