#include "simulate/table.h"

#include "simulate/csv.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIME_COLUMN "time_ms"

enum { TABLE_LIMIT = 256 << 20, MOST_VALUES = 4096 };

typedef struct {
    Table *table;
    int column_count, time_column, status_column;
    int knob_columns[MOST_CHOICES];
    int cell_count;
    char mark;             // the first comma or point in any time
    bool surely_decimal;   // some time shows that `mark` does not separate thousands
    char *grouped;         // the first time in which `mark` might separate them
    double greatest_whole; // of the times without a mark
    bool warned_of_status;
    Index by_value;
} TableReader;

// Returns where the index of the column with this name is kept, or NULL for a knob's column.
static int *special_column(TableReader *reader, const char *name) {
    if (strcasecmp(name, TIME_COLUMN) == 0)
        return &reader->time_column;
    if (strcasecmp(name, "status") == 0)
        return &reader->status_column;
    return NULL;
}

static bool read_header(TableReader *reader, const Strings *fields, Error *error) {
    Strings *names = &reader->table->names;
    reader->column_count = fields->count;
    if (text_index(TIME_COLUMN, (const char *const *)fields->items) < 0) {
        error_set(error, ERROR_USAGE, "no column is named " TIME_COLUMN);
        return error_note(error, "The first line names the columns, as in: block,unroll,time_ms");
    }
    for (int i = 0; i < fields->count; i++) {
        const char *name = fields->items[i];
        int *column = special_column(reader, name);
        bool repeated = column ? *column >= 0 : strings_find(names, name) >= 0;
        if (repeated)
            return error_set(error, ERROR_USAGE, "two columns are named '%.100s'; keep one", name);
        if (column) {
            *column = i;
        } else if (*name) {
            reader->knob_columns[names->count % MOST_CHOICES] = i;
            strings_add(names, name);
        }
    }
    if (!names->count || names->count > MOST_CHOICES)
        return error_set(error, ERROR_USAGE, "there are %d columns of knobs, and must be 1 to %d",
                         names->count, MOST_CHOICES);
    return true;
}

// Returns 0 unless the text is a number above 0.
static double number_of(const char *text) {
    char *copy = text_copy(text), *comma = strchr(copy, ','), *end;
    if (comma)
        *comma = '.';
    double number = strtod(copy, &end);
    bool valid = !*end && number > 0 && isfinite(number);
    free(copy);
    return valid ? number : 0;
}

// Refuses a mix of marks: beside 2.5 the comma of 1,500 separates thousands, and so does the point
// of 1.500 beside 2,5.
static bool check_mark(TableReader *reader, const char *text, Error *error) {
    const char *mark = strpbrk(text, ",.");
    if (!mark) {
        reader->greatest_whole = fmax(reader->greatest_whole, number_of(text));
        return true;
    }
    if (!reader->mark)
        reader->mark = *mark;
    bool grouped = *text != '0' && mark > text && mark - text <= 3 && strlen(mark + 1) == 3;
    reader->surely_decimal |= !grouped;
    if (grouped && !reader->grouped)
        reader->grouped = text_copy(text);
    if (*mark == reader->mark)
        return true;
    error_set(error, ERROR_USAGE, "the time '%.100s' has a '%c', and an earlier one a '%c'", text,
              *mark, reader->mark);
    return error_note(error, "Write all with one decimal mark, and none between thousands.");
}

// Beside 900, 1,500 may be 1.5 or 1500. Where all times have the mark, their ratios are the same
// either way; and a point beside small whole numbers is a decimal one.
static bool check_thousands(const TableReader *reader, const char *path, Error *error) {
    double doubtful = reader->mark == ',' ? 1 : 100;
    if (!reader->grouped || reader->surely_decimal || reader->greatest_whole < doubtful)
        return true;
    error_set(
        error, ERROR_USAGE,
        "%s: beside %.0f, the '%c' of the time '%s' may be a decimal mark or a thousands separator",
        path, reader->greatest_whole, reader->mark, reader->grouped);
    return error_note(error, "Write nothing between thousands, or give every time its decimals.");
}

static bool read_time(TableReader *reader, const Strings *fields, double *time, Error *error) {
    const char *text = fields->items[reader->time_column];
    const char *status = reader->status_column < 0 ? "ok" : fields->items[reader->status_column];
    *time = number_of(text);
    if (strcasecmp(status, "ok") != 0) {
        if (!reader->warned_of_status && (*time > 0 || (*text && !*status))) {
            progress_warn("a row with the time '%.40s' counts as failed, since its status is "
                          "'%.40s' and not ok",
                          text, status);
            reader->warned_of_status = true;
        }
        *time = 0;
        return true;
    }
    if (*time > 0)
        return check_mark(reader, text, error);
    error_set(error, ERROR_USAGE, "the time '%.100s' is not a number above 0", text);
    return error_note(error, "Write it with no unit, and nothing between thousands. A point that "
                             "failed needs a status other than ok.");
}

static bool add_cell(TableReader *reader, int knob, const char *text, Error *error) {
    Table *table = reader->table;
    Hash key = hash_text((Hash)knob, text);
    if (index_get(&reader->by_value, key) < 0) {
        if (table->values[knob].count == MOST_VALUES) {
            error_set(error, ERROR_USAGE, "%.100s has more than %d values",
                      table->names.items[knob], MOST_VALUES);
            return error_note(error, "If that column is not a knob, remove it.");
        }
        index_put(&reader->by_value, key, table->values[knob].count);
        strings_add(&table->values[knob], text);
    }
    *APPEND(table->cells, reader->cell_count) = index_get(&reader->by_value, key);
    return true;
}

static Hash key_of(const Table *table, const int *cells) {
    return hash_bytes(0, cells, (size_t)table->names.count * sizeof *cells);
}

static bool read_row(TableReader *reader, const Strings *fields, Error *error) {
    Table *table = reader->table;
    if (fields->count != reader->column_count)
        return error_set(error, ERROR_USAGE, "it has %d fields, and the header line has %d",
                         fields->count, reader->column_count);
    double time;
    if (!read_time(reader, fields, &time, error))
        return false;
    for (int knob = 0; knob < table->names.count; knob++)
        if (!add_cell(reader, knob, fields->items[reader->knob_columns[knob]], error))
            return false;
    const int *cells = table_row(table, table->row_count);
    if (table_find(table, cells) >= 0)
        return error_set(error, ERROR_USAGE, "an earlier line has the same point; keep one");
    index_put(&table->by_cells, key_of(table, cells), table->row_count);
    *APPEND(table->times, table->row_count) = time;
    if (time > 0 && (table->best_time == 0 || time < table->best_time))
        table->best_time = time;
    return true;
}

static bool take_record(void *context, const Strings *fields, Error *error) {
    TableReader *reader = context;
    return reader->column_count ? read_row(reader, fields, error)
                                : read_header(reader, fields, error);
}

static bool read_table(TableReader *reader, const char *text, const char *path, Error *error) {
    if (!csv_read(text, TIME_COLUMN, take_record, reader, error))
        return error_context(error, "%s", path);
    if (!check_thousands(reader, path, error))
        return false;
    if (reader->table->best_time == 0)
        return error_set(error, ERROR_USAGE, "%s has no row with the status ok and a time", path);
    return true;
}

bool table_read(const char *path, Table *table, Error *error) {
    *table = (Table){0};
    TableReader reader = {.table = table, .time_column = -1, .status_column = -1};
    Buffer text = {0};
    bool read = file_read_text(path, TABLE_LIMIT, &text, error);
    if (read)
        read = read_table(&reader, buffer_text(&text), path, error);
    if (!read)
        error->kind = ERROR_USAGE;
    index_release(&reader.by_value);
    free(reader.grouped);
    buffer_release(&text);
    return read;
}

void table_release(Table *table) {
    for (int i = 0; i < MOST_CHOICES; i++)
        strings_release(&table->values[i]);
    strings_release(&table->names);
    free(table->cells);
    free(table->times);
    index_release(&table->by_cells);
    *table = (Table){0};
}

const int *table_row(const Table *table, int row) {
    return table->cells + (size_t)row * (size_t)table->names.count;
}

int table_find(const Table *table, const int *cells) {
    return index_get(&table->by_cells, key_of(table, cells));
}
