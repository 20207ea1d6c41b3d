// Locks that need nothing of the file system, and so work where flock() does not, and outlast the
// removal of any file. Each is the name of a socket that nobody can connect to. It holds within one
// network namespace, for as long as some process has its descriptor.
#pragma once

// Locks `purpose` for the folder, by whatever path that is reached. Gives a descriptor, or -1 with
// `errno` set: EADDRINUSE if another process still has the lock after so many seconds.
int lock_take(const char *folder, const char *purpose, double seconds);
