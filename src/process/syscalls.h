// The system calls that a watch (syscall_watch.h) stops, and what their arguments mean. Uses no
// heap.
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    CALL_OPEN,
    CALL_WRITE, // makes, removes or cuts a file
    CALL_RENAME,
    CALL_ATTRIBUTE, // changes its permissions, owner or times
    CALL_READ,      // asks for those
    CALL_SYNC,
    CALL_SOCKET,
    CALL_BIND,
    CALL_SHARED_MEMORY,
} CallKind;

// Arguments are counted from 1 here, and 0 stands for none.
typedef struct {
    int folder, path;
} PathArgument;

typedef struct {
    unsigned number;
    CallKind kind;
    PathArgument paths[2]; // what it writes, and then what it takes that from
    int flags;             // of an open
    int text;              // a link's target
    int buffer;            // which a CALL_READ fills, and any other call reads
    size_t size;           // of that
} SystemCall;

extern const SystemCall system_calls[];
extern const int system_call_count;

enum { MOST_SYSTEM_CALLS = 64, LONGEST_PATH = 2 * PATH_MAX + 64 };
enum { WRITING_FLAGS = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC };

typedef struct {
    const struct seccomp_notif *request;
    const SystemCall *call;
} Stopped;

unsigned long long stopped_argument(Stopped stopped, int argument);

// Whether it changes something at its first path.
bool stopped_writes(Stopped stopped);

// Copies between the buffer that an argument points to and ours. Gives the number of bytes, or -1.
long stopped_copy(Stopped stopped, int argument, void *ours, size_t size, bool to_caller);

// The text that an argument points to, in PATH_MAX bytes.
bool stopped_text(Stopped stopped, int argument, char *text);

// Where a path that the call names as `name` really is, in LONGEST_PATH bytes. What does not exist
// yet is judged by the nearest folder that does. With `follow`, a link at its end is followed.
bool stopped_place(Stopped stopped, PathArgument path, const char *name, bool follow, char *place);
