// Lists the system calls that a watch (syscall_watch.h) stops, and reads their arguments. It uses
// no heap.
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    SYSCALL_OPEN,
    SYSCALL_WRITE, // makes, removes or truncates a file
    SYSCALL_RENAME,
    SYSCALL_ATTRIBUTE, // changes a file's permissions, owner or times
    SYSCALL_READ,      // reads a file's attributes
    SYSCALL_SYNC,
    SYSCALL_SOCKET,
    SYSCALL_BIND,
    SYSCALL_SHARED_MEMORY,
} SyscallKind;

// Arguments are counted from 1 here, and 0 stands for none.
typedef struct {
    int folder, path;
} PathArgument;

typedef struct {
    unsigned number;
    SyscallKind kind;
    PathArgument paths[2]; // the path that the call acts on, then the source of a link or rename
    int flags;             // of an open
    int mode;              // the permissions of what the call creates
    int text;              // a link's target
    int buffer;            // which a SYSCALL_READ fills, and any other call reads
    size_t size;           // of the buffer
    bool removes;
} SystemCall;

extern const SystemCall system_calls[];
extern const int system_call_count;

enum { MOST_SYSTEM_CALLS = 64, LONGEST_PATH = 2 * PATH_MAX + 64 };
enum { WRITING_FLAGS = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC };

typedef struct {
    const struct seccomp_notif *request;
    const SystemCall *call;
} StoppedCall;

unsigned long long stopped_argument(StoppedCall stopped, int argument);

// Returns whether the call changes something at its first path.
bool stopped_writes(StoppedCall stopped);

// Copies between the buffer that an argument points to and ours. Returns the number of bytes, or
// -1.
long stopped_copy(StoppedCall stopped, int argument, void *ours, size_t size, bool to_caller);

// Copies the text that an argument points to into `text`, which has PATH_MAX bytes.
bool stopped_text(StoppedCall stopped, int argument, char *text);

// Puts the real path of the call's `name` into `place`, which has LONGEST_PATH bytes. What does not
// exist yet is resolved from the nearest folder that does. With `follow`, a link at the end is
// followed.
bool stopped_resolve(StoppedCall stopped, PathArgument path, const char *name, bool follow,
                     char *place);
