#include "policy/inspect.h"

#include "policy/bitcode.h"
#include "policy/server.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static void parse(const Buffer *records, FeatureRows *rows) {
    for (const char *at = buffer_text(records), *end = at + records->size; at < end;) {
        FeatureRow *row = APPEND(rows->items, rows->count);
        memcpy(&row->features, at, sizeof(Features));
        at += sizeof(Features);
        row->function = text_copy(at);
        at += strlen(at) + 1;
        row->name = text_copy(at);
        at += strlen(at) + 1;
    }
}

bool feature_rows_fetch(Server *server, Granularity granularity, FeatureRows *rows, Error *error) {
    Buffer records = {0};
    bool done =
        server_ask(server, REQUEST_FEATURES, granularity_names[granularity], &records, error);
    parse(&records, rows);
    buffer_release(&records);
    return done;
}

static bool run_passes(Server *server, const char *passes, Error *error) {
    if (*passes == '-')
        error_set(error, ERROR_PROJECT, "'%.100s' is not a valid pipeline", passes);
    else if (server_step(server, passes, error))
        return true;
    error_context(error, "--passes");
    return error_note(
        error, "Give one as for `opt -passes=`, such as 'default<O3>' or 'sroa,instcombine'.");
}

static bool open_module(Server *server, const Inspection *inspection, const char *bitcode,
                        Error *error) {
    Strings flags = {0};
    response_split(inspection->flags ? inspection->flags : "", &flags);
    bool made = bitcode_make(inspection->path, '3', &flags, bitcode, error);
    strings_release(&flags);
    if (!made)
        return false;
    if (server_open(server, bitcode, error))
        return true;
    if (error->kind == ERROR_PROJECT)
        error_context(error, "it is not bitcode that LLVM " HONECC_LLVM_VERSION " can work on");
    return false;
}

static bool inspect_in(const Inspection *inspection, const char *bitcode, FeatureRows *rows,
                       Error *error) {
    Server server = {0};
    bool done = open_module(&server, inspection, bitcode, error);
    if (done && inspection->passes)
        done = run_passes(&server, inspection->passes, error);
    if (done)
        done = feature_rows_fetch(&server, inspection->granularity, rows, error);
    server_stop(&server);
    return done;
}

bool inspect_file(const Inspection *inspection, FeatureRows *rows, Error *error) {
    if (!file_exists(inspection->path))
        return error_set(error, ERROR_USAGE, "there is no file %s", inspection->path);
    if (!bitcode_language(inspection->path))
        return error_set(error, ERROR_USAGE, "%s does not end in " SOURCE_KINDS, inspection->path);
    char *folder = folder_make_temporary(error);
    if (!folder)
        return false;
    char *bitcode = path_join(folder, "module.bc");
    bool done = inspect_in(inspection, bitcode, rows, error);
    if (!done && error->kind == ERROR_PROJECT) {
        error->kind = ERROR_USAGE;
        error_context(error, "%s", inspection->path);
    }
    file_remove(folder);
    free(bitcode);
    free(folder);
    return done;
}

void feature_rows_release(FeatureRows *rows) {
    for (int i = 0; i < rows->count; i++) {
        free(rows->items[i].function);
        free(rows->items[i].name);
    }
    free(rows->items);
}
