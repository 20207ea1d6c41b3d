// Locks between processes that do not use the file system. They work where flock() does not, and
// survive the removal of any file.
//
// A lock is the name of an abstract socket that accepts no connections. It holds within one network
// namespace, for as long as some process has its descriptor.
#pragma once

// Locks `purpose` for the folder, by whatever path the folder is reached. Returns a descriptor, or
// -1 with `errno` set: EADDRINUSE if another process still has the lock after `seconds`.
int lock_take(const char *folder, const char *purpose, double seconds);
