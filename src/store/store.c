#include "store/store.h"

#include "util/memory.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Store {
    sqlite3 *database;
    char *path;
    int depth; // how many calls of store_begin are open
};

static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS lists (name TEXT PRIMARY KEY, items BLOB NOT NULL);"
    "CREATE TABLE IF NOT EXISTS trials (tuning INTEGER, point TEXT, change TEXT, binary INTEGER, "
    "state TEXT,"
    "  rejection INTEGER, gain REAL, edge REAL, workload_gains TEXT, won INTEGER, reign INTEGER,"
    "  build_seconds REAL, slows INTEGER, UNIQUE (tuning, point));"
    "CREATE TABLE IF NOT EXISTS pairs (tuning INTEGER, purpose TEXT, binary_a INTEGER, binary_b "
    "INTEGER,"
    "  workload INTEGER, cost_a REAL, cost_b REAL);"
    "PRAGMA user_version = 1;"
    "COMMIT;";

static bool fail(const Store *store, Error *error) {
    int code = sqlite3_errcode(store->database);
    error_set(error, ERROR_MACHINE, "cannot use the store %s: %s", store->path,
              sqlite3_errmsg(store->database));
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_note(
            error, "Remove it. It holds only past measurements; the recipe is not affected.");
    return error_note(error, "Check that its disk has room and can be written to.");
}

static bool execute(const Store *store, const char *sql, Error *error) {
    if (sqlite3_exec(store->database, sql, NULL, NULL, NULL) != SQLITE_OK)
        return fail(store, error);
    return true;
}

// Returns NULL on failure, which the binding functions ignore and `finish` reports.
static sqlite3_stmt *prepare(const Store *store, const char *sql) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    return statement;
}

static bool finish(const Store *store, sqlite3_stmt *statement, Error *error) {
    if (!statement || sqlite3_finalize(statement) != SQLITE_OK)
        return fail(store, error);
    return true;
}

static bool check_version(const Store *store, Error *error) {
    sqlite3_stmt *query = prepare(store, "PRAGMA user_version");
    int version = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : 0;
    if (!finish(store, query, error))
        return false;
    if (version > STORE_VERSION) {
        error_set(error, ERROR_USAGE,
                  "the store %s is of version %d, and this honecc reads up to %d", store->path,
                  version, STORE_VERSION);
        return error_note(
            error, "It was written by a newer honecc: upgrade, or move it away to start again.");
    }
    if (version == STORE_VERSION)
        return true;
    return execute(store, schema, error);
}

// Lustre without its option for locks, and NFS without its daemon, refuse SQLite's usual locks.
static bool has_locks(const char *path) {
    int probe = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (probe < 0)
        return true;
    bool has = fcntl(probe, F_GETLK, &(struct flock){.l_type = F_RDLCK}) == 0;
    close(probe);
    return has;
}

bool store_reopen(Store *store, Error *error) {
    sqlite3_close(store->database);
    const char *vfs = has_locks(store->path) ? NULL : "unix-dotfile";
    int code = sqlite3_open_v2(store->path, &store->database,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs);
    sqlite3_busy_timeout(store->database, 5000);
    if (code != SQLITE_OK)
        return fail(store, error);
    return check_version(store, error);
}

Store *store_open(const char *path, Error *error) {
    Store *store = memory_new(1, sizeof *store);
    store->path = text_copy(path);
    if (store_reopen(store, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    sqlite3_close(store->database);
    free(store->path);
    free(store);
}

bool store_put_list(Store *store, const char *name, const Strings *list, Error *error) {
    Buffer items = {0};
    strings_pack(list, &items);
    sqlite3_stmt *insert = prepare(store, "INSERT OR REPLACE INTO lists VALUES (?, ?)");
    sqlite3_bind_text(insert, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(insert, 2, buffer_text(&items), items.size, SQLITE_STATIC);
    sqlite3_step(insert);
    bool stored = finish(store, insert, error);
    buffer_release(&items);
    return stored;
}

bool store_get_list(Store *store, const char *name, Strings *list, Error *error) {
    sqlite3_stmt *query = prepare(store, "SELECT items FROM lists WHERE name = ?");
    sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    if (sqlite3_step(query) == SQLITE_ROW) {
        const char *items = sqlite3_column_blob(query, 0);
        strings_unpack(list, items, (size_t)sqlite3_column_bytes(query, 0));
    }
    return finish(store, query, error);
}

bool store_begin(Store *store, Error *error) {
    store->depth++;
    if (store->depth > 1)
        return true;
    return execute(store, "BEGIN IMMEDIATE", error);
}

bool store_end(Store *store, bool stored, Error *error) {
    store->depth--;
    if (store->depth)
        return stored;
    if (stored && execute(store, "COMMIT", error))
        return true;
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

bool store_put_texts(Store *store, const Strings *names, const Strings *texts, Error *error) {
    bool stored = store_begin(store, error);
    for (int i = 0; stored && i < names->count; i++)
        stored = store_put_list(store, names->items[i],
                                &(Strings){.items = &texts->items[i], .count = 1}, error);
    return store_end(store, stored, error);
}

bool store_get_texts(Store *store, const char *pattern, int most, Strings *texts, Error *error) {
    sqlite3_stmt *query =
        prepare(store, "SELECT items FROM lists WHERE name GLOB ? ORDER BY rowid DESC LIMIT ?");
    sqlite3_bind_text(query, 1, pattern, -1, SQLITE_STATIC);
    sqlite3_bind_int(query, 2, most);
    while (sqlite3_step(query) == SQLITE_ROW)
        if (sqlite3_column_text(query, 0))
            strings_add(texts, (const char *)sqlite3_column_text(query, 0));
    return finish(store, query, error);
}

bool store_put_trial(Store *store, Hash tuning, const TrialRow *row, Error *error) {
    sqlite3_stmt *insert = prepare(
        store, "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    sqlite3_bind_int64(insert, 1, (sqlite3_int64)tuning);
    sqlite3_bind_text(insert, 2, row->point, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 3, row->change, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 4, (sqlite3_int64)row->binary);
    sqlite3_bind_text(insert, 5, row->state, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, 6, row->rejection);
    sqlite3_bind_double(insert, 7, row->gain);
    sqlite3_bind_double(insert, 8, row->edge);
    sqlite3_bind_text(insert, 9, row->workload_gains, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, 10, row->won);
    sqlite3_bind_int(insert, 11, row->incumbent_index);
    sqlite3_bind_double(insert, 12, row->build_seconds);
    sqlite3_bind_int(insert, 13, row->slows);
    sqlite3_step(insert);
    return finish(store, insert, error);
}

static bool put_pair(const Store *store, Hash tuning, const char *purpose, const Hash binaries[2],
                     const Timing *row, Error *error) {
    sqlite3_stmt *insert = prepare(store, "INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)");
    sqlite3_bind_int64(insert, 1, (sqlite3_int64)tuning);
    sqlite3_bind_text(insert, 2, purpose, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 3, (sqlite3_int64)binaries[0]);
    sqlite3_bind_int64(insert, 4, (sqlite3_int64)binaries[1]);
    sqlite3_bind_int(insert, 5, row->workload);
    sqlite3_bind_double(insert, 6, row->costs[0]);
    sqlite3_bind_double(insert, 7, row->costs[1]);
    sqlite3_step(insert);
    return finish(store, insert, error);
}

bool store_put_pairs(Store *store, Hash tuning, const char *purpose, const Hash binaries[2],
                     const Timings *timings, Error *error) {
    bool stored = store_begin(store, error);
    for (int i = 0; stored && i < timings->count; i++)
        stored = put_pair(store, tuning, purpose, binaries, &timings->items[i], error);
    return store_end(store, stored, error);
}

static const char *text_at(sqlite3_stmt *query, int column) {
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? text : "";
}

bool store_each_trial(Store *store, Hash tuning, void (*take)(void *context, const TrialRow *row),
                      void *context, Error *error) {
    sqlite3_stmt *query = prepare(
        store,
        "SELECT point, change, binary, state, rejection, gain, edge, workload_gains, won, reign,"
        " build_seconds, slows FROM trials WHERE tuning = ? ORDER BY rowid");
    sqlite3_bind_int64(query, 1, (sqlite3_int64)tuning);
    while (sqlite3_step(query) == SQLITE_ROW) {
        TrialRow row = {.point = text_at(query, 0),
                        .change = text_at(query, 1),
                        .binary = (Hash)sqlite3_column_int64(query, 2),
                        .state = text_at(query, 3),
                        .rejection = sqlite3_column_int(query, 4),
                        .gain = sqlite3_column_double(query, 5),
                        .edge = sqlite3_column_double(query, 6),
                        .workload_gains = text_at(query, 7),
                        .won = sqlite3_column_int(query, 8),
                        .incumbent_index = sqlite3_column_int(query, 9),
                        .build_seconds = sqlite3_column_double(query, 10),
                        .slows = sqlite3_column_int(query, 11)};
        take(context, &row);
    }
    return finish(store, query, error);
}

bool store_mark_guarded(Store *store, Hash tuning, Error *error) {
    sqlite3_stmt *insert =
        prepare(store, "INSERT OR IGNORE INTO lists VALUES ('guarded ' || ?, '')");
    sqlite3_bind_int64(insert, 1, (sqlite3_int64)tuning);
    sqlite3_step(insert);
    return finish(store, insert, error);
}

bool store_get_unguarded_winners(Store *store, int most, Strings *points, Error *error) {
    sqlite3_stmt *query = prepare(store, "SELECT point FROM trials WHERE reign > 0"
                                         " AND 'guarded ' || tuning NOT IN (SELECT name FROM lists)"
                                         " ORDER BY rowid DESC LIMIT ?");
    sqlite3_bind_int(query, 1, most);
    while (sqlite3_step(query) == SQLITE_ROW)
        strings_add(points, text_at(query, 0));
    return finish(store, query, error);
}
