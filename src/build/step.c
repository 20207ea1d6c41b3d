// A record is a sequence of fields, each a letter, its text and a NUL. Arguments are any bytes,
// which JSON could not hold; and a record never outlives the tuning that it was written for.
#include "build/step.h"

#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECORD_LIMIT = 128 << 20 };

static void add_field(Buffer *record, char letter, const char *text) {
    if (!text)
        return;
    buffer_append(record, &letter, 1);
    buffer_append(record, text, strlen(text) + 1);
}

static void add_numbers(Buffer *record, char letter, int first, int second, Hash hash) {
    buffer_format(record, "%c%d %d " HASH_FORMAT "%c", letter, first, second, hash, '\0');
}

bool step_write(const Step *step, const char *folder, Error *error) {
    Buffer record = {0};
    add_numbers(&record, 'S', (int)step->tool, step->target, step->content);
    add_field(&record, 'F', step->folder);
    buffer_format(&record, "T%.6f%c", step->started, '\0');
    add_field(&record, 'O', step->output);
    add_field(&record, 'X', step->obstacle);
    for (int i = 0; i < step->environment.count; i++)
        add_field(&record, 'E', step->environment.items[i]);
    for (int i = 0; i < step->arguments.count; i++)
        add_field(&record, 'A', step->arguments.items[i]);
    for (const Input *input = step->inputs; input < step->inputs + step->input_count; input++)
        add_numbers(&record, 'I', input->argument, input->old, input->content);
    char *path = text_format("%s/%020.9f-%d", folder, clock_now(), (int)getpid());
    bool written = file_write(path, record.data, record.size, error);
    free(path);
    buffer_release(&record);
    return written;
}

static void read_numbers(const char *text, int *first, int *second, Hash *hash) {
    char *at;
    *first = (int)strtol(text, &at, 10);
    *second = (int)strtol(at, &at, 10);
    *hash = strtoull(at, NULL, 16);
}

static void replace_text(char **field, const char *text) {
    free(*field);
    *field = text_copy(text);
}

static void read_field(char letter, const char *text, Step *step) {
    int number;
    if (letter == 'S') {
        read_numbers(text, &number, &step->target, &step->content);
        step->tool = (Tool)number;
    } else if (letter == 'T') {
        step->started = strtod(text, NULL);
    } else if (letter == 'I') {
        Input *input = APPEND(step->inputs, step->input_count);
        read_numbers(text, &input->argument, &number, &input->content);
        input->old = number;
    } else if (letter == 'A') {
        strings_add(&step->arguments, text);
    } else if (letter == 'E') {
        strings_add(&step->environment, text);
    } else if (letter == 'F') {
        replace_text(&step->folder, text);
    } else if (letter == 'O') {
        replace_text(&step->output, text);
    } else {
        replace_text(&step->obstacle, text);
    }
}

bool step_read(const char *path, Step *step, Error *error) {
    *step = (Step){0};
    Buffer record = {0};
    bool read = file_read(path, RECORD_LIMIT, &record, error);
    for (size_t at = 0; read && at < record.size; at += strlen(record.data + at) + 1)
        read_field(record.data[at], record.data + at + 1, step);
    buffer_release(&record);
    if (read && (!step->folder || !step->arguments.count)) {
        error_set(error, ERROR_MACHINE, "the record of a build step is incomplete: %s", path);
        return error_note(error, "Check that the disk has room.");
    }
    return read;
}

void step_release(Step *step) {
    free(step->folder);
    free(step->obstacle);
    free(step->output);
    free(step->inputs);
    strings_release(&step->environment);
    strings_release(&step->arguments);
    *step = (Step){0};
}
