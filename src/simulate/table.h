// Reads a recorded space: a CSV file with a column for each knob, `time_ms`, and perhaps `status`.
//
// A row is a point. It has failed if its status is anything but `ok`. Fields may be quoted, and
// separated by commas, semicolons or tabs; a time may have a decimal comma. A column without a
// name, such as the numbers of the rows, is left out.
#pragma once

#include "search/space.h"
#include "util/error.h"
#include "util/hash.h"

typedef struct {
    Strings names;                // of the knobs
    Strings values[MOST_CHOICES]; // of each knob
    int *cells;                   // row by row: the index of each knob's value
    double *times;                // for each row; 0 if it failed
    int row_count;
    double best_time;
    Index by_cells;
} Table;

// Refuses more than 256 MiB, MOST_CHOICES knobs, or 4,096 values of one knob.
bool table_read(const char *path, Table *table, Error *error);
void table_release(Table *table);

const int *table_row(const Table *table, int row);

// Returns the row with these cells, or -1.
int table_find(const Table *table, const int *cells);
