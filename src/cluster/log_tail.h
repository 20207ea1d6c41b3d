// Follows a log that another process writes.
#pragma once

#include <stdio.h>

// Starts with only its `path`. The file need not exist yet.
typedef struct {
    char *path; // freed by log_tail_release
    FILE *file;
    char *line;
    size_t capacity;
} LogTail;

// Returns the next complete line without its newline, or NULL. The line is valid until the next
// call.
char *log_tail_line(LogTail *tail);
void log_tail_release(LogTail *tail);
