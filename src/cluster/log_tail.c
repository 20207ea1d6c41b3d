#include "cluster/log_tail.h"

#include <stdlib.h>

char *log_tail_line(LogTail *tail) {
    if (!tail->file)
        tail->file = fopen(tail->path, "re");
    if (!tail->file)
        return NULL;
    clearerr(tail->file);
    ssize_t length = getline(&tail->line, &tail->capacity, tail->file);
    if (length <= 0)
        return NULL; // NOLINT(clang-analyzer-unix.Malloc): the tail keeps the line
    if (tail->line[length - 1] != '\n') {
        fseek(tail->file, -length, SEEK_CUR);
        return NULL;
    }
    tail->line[length - 1] = '\0';
    return tail->line;
}

void log_tail_release(LogTail *tail) {
    if (tail->file)
        fclose(tail->file);
    free(tail->line);
    free(tail->path);
    *tail = (LogTail){0};
}
