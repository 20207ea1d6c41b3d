#include "policy/inspect.h"

#include "policy/bitcode.h"
#include "policy/server.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static void parse(const Buffer *records, FeatureRows *portions) {
    for (const char *at = buffer_text(records), *end = at + records->size; at < end;) {
        FeatureRow *portion = APPEND(portions->items, portions->count);
        memcpy(&portion->features, at, sizeof(Features));
        at += sizeof(Features);
        portion->function = text_copy(at);
        at += strlen(at) + 1;
        portion->name = text_copy(at);
        at += strlen(at) + 1;
    }
}

bool feature_rows_fetch(Server *server, Granularity granularity, FeatureRows *portions,
                        Error *error) {
    Buffer records = {0};
    bool done =
        server_ask(server, REQUEST_FEATURES, granularity_names[granularity], &records, error);
    parse(&records, portions);
    buffer_release(&records);
    return done;
}

static bool run_passes(Server *server, const char *passes, Error *error) {
    if (*passes == '-')
        error_set(error, ERROR_PROJECT, "'%.100s' is no pipeline", passes);
    else if (server_step(server, passes, error))
        return true;
    error_context(error, "--passes");
    return error_note(
        error, "Give one as for `opt -passes=`, such as 'default<O3>' or 'sroa,instcombine'.");
}

static bool inspect_in(const Inspection *inspection, const char *bitcode, FeatureRows *portions,
                       Error *error) {
    Server server = {0};
    Strings flags = {0};
    response_split(inspection->flags ? inspection->flags : "", &flags);
    bool done = bitcode_make(inspection->path, '3', &flags, bitcode, error) &&
                (server_open(&server, bitcode, error) ||
                 (error->kind == ERROR_PROJECT &&
                  error_context(error, "it is no bitcode that LLVM " HONECC_LLVM_VERSION
                                       " can work on"))) &&
                (!inspection->passes || run_passes(&server, inspection->passes, error)) &&
                feature_rows_fetch(&server, inspection->granularity, portions, error);
    server_stop(&server);
    strings_release(&flags);
    return done;
}

bool inspect_file(const Inspection *inspection, FeatureRows *portions, Error *error) {
    if (!file_exists(inspection->path))
        return error_set(error, ERROR_USAGE, "there is no file %s", inspection->path);
    if (!bitcode_language(inspection->path))
        return error_set(error, ERROR_USAGE, "%s does not end in " SOURCE_KINDS, inspection->path);
    char *folder = folder_make_temporary(error);
    if (!folder)
        return false;
    char *bitcode = path_join(folder, "module.bc");
    bool done = inspect_in(inspection, bitcode, portions, error);
    if (!done && error->kind == ERROR_PROJECT) {
        error->kind = ERROR_USAGE;
        error_context(error, "%s", inspection->path);
    }
    file_remove(folder);
    free(bitcode);
    free(folder);
    return done;
}

void feature_rows_release(FeatureRows *portions) {
    for (int i = 0; i < portions->count; i++) {
        free(portions->items[i].function);
        free(portions->items[i].name);
    }
    free(portions->items);
}
