// Follows a log that another process writes.
#pragma once

#include <stdio.h>

// Starts as {path}; the file may come later.
typedef struct {
    char *path; // the tail's to free
    FILE *file;
    char *line;
    size_t capacity;
} LogTail;

// The next whole line without its end, which lasts until the next call; or NULL.
char *log_tail_line(LogTail *tail);
void log_tail_release(LogTail *tail);
