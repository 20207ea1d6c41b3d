// The flags of an export. To measure them under a build system that would have to be configured
// again, the launcher adds them to each call as the exported files would, and does nothing else.
#pragma once

#include "util/text.h"

// A flag has this in place of the export's folder.
#define EXPORT_FOLDER "<export>"

// Starts as {0}.
typedef struct {
    Strings compile, link; // one word each
    Strings tuned_links;   // the base names of the linked files that get `link`
    Strings other_link;    // what any other link gets, since no guard has seen it
    Strings program_link;  // more for the link of `program` alone
    Strings program;       // its base name, if there are such flags
    Strings left_alone;    // the base names of the sources that get no flags
} PlainFlags;

void plain_flags_release(PlainFlags *flags);

// Whether a makefile, a CMake list and a shell all take this base name as one word.
bool plain_flags_can_name(const char *name);

// Returns the flag with `folder` in place of EXPORT_FOLDER. The caller frees it.
char *plain_flag_in(const char *flag, const char *folder);

// Adds the variables, as NAME=VALUE, that hand the flags to the launcher.
void plain_flags_hand_over(const PlainFlags *flags, const char *folder, Strings *environment);

// Returns false unless flags have been handed over. Else `command` is the call with them.
bool plain_flags_add(char *const *argv, Strings *command);
