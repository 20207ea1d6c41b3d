// A failure travels up as `false` and an Error, gathering context on its way.
//
// A message names the cause on its first line; further lines, indented, give evidence and the
// remedy. Every function here returns false, so that a caller can `return error_set(...)`.
#pragma once

#include <stdbool.h>

typedef enum {
    ERROR_PROJECT,     // the user's build, workload or check cannot be used
    ERROR_USAGE,       // a wrong option, or an unreadable file
    ERROR_MACHINE,     // honecc or the machine failed
    ERROR_INTERRUPTED, // a signal asked us to stop
    ERROR_DEADLINE,    // the time given to this phase is over
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[4096];
} Error;

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

PRINTF_LIKE(3) bool error_set(Error *error, ErrorKind kind, const char *format, ...);

// Sets an ERROR_MACHINE, whose message ends with the description of `errno`.
PRINTF_LIKE(2) bool error_system(Error *error, const char *format, ...);

// Puts "CONTEXT: " before the message.
PRINTF_LIKE(2) bool error_context(Error *error, const char *format, ...);

// Adds an indented line after the message.
PRINTF_LIKE(2) bool error_note(Error *error, const char *format, ...);
