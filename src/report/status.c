#include "report/status.h"

#include "report/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const state_names[] = {[FILE_APPLIED] = "applied",
                                          [FILE_MISSED] = "missed",
                                          [FILE_OUTDATED] = "outdated",
                                          [FILE_UNBUILT] = "unbuilt"};

static int count_in_state(const BuildStatus *status, TunedState state) {
    int count = 0;
    for (int i = 0; i < status->count; i++)
        count += status->items[i].state == state;
    return count;
}

static void add_heading(const BuildStatus *status, Buffer *text) {
    double latest = 0;
    for (int i = 0; i < status->count; i++)
        latest = fmax(latest, status->items[i].entry.time);
    char date[64];
    struct tm local;
    strftime(date, sizeof date, "%Y-%m-%d %H:%M", localtime_r(&(time_t){(time_t)latest}, &local));
    buffer_format(
        text, "As of the last build (%s), the recipe is applied in full to %d of its %d files.\n",
        date, count_in_state(status, FILE_APPLIED), status->count);
}

// The lines after a miss's first are its remedy.
static void add_remedies(const BuildStatus *status, Buffer *text) {
    Strings remedies = {0};
    for (const FileStatus *file = status->items; file < status->items + status->count; file++) {
        const char *last = file->state == FILE_MISSED ? strrchr(file->entry.miss, '\n') : NULL;
        if (last)
            strings_add(&remedies, last + strspn(last, "\n "));
        else if (file->state != FILE_APPLIED)
            strings_add(&remedies, "Clean, and have every compile and link go through honecc.");
    }
    strings_sort(&remedies);
    for (int i = 0; i < remedies.count; i++)
        buffer_format(text, "%s\n", remedies.items[i]);
    strings_release(&remedies);
}

void report_status(const BuildStatus *status, Buffer *text) {
    if (count_in_state(status, FILE_UNBUILT) == status->count) {
        buffer_add(text, "No optimised build has gone through honecc with this recipe yet.\n"
                         "Put honecc before the compiler, or build with: honecc exec -- BUILD\n");
        return;
    }
    Buffer mangled = {0};
    add_heading(status, &mangled);
    for (const FileStatus *file = status->items; file < status->items + status->count; file++) {
        char *facts = file_status_describe(file);
        buffer_format(&mangled, "  %-9s %s%s%s\n", state_names[file->state], file->file->name,
                      facts ? ": " : "", facts ? facts : "");
        free(facts);
    }
    add_remedies(status, &mangled);
    format_add_demangled(text, &mangled);
}

void report_status_json(const BuildStatus *status, Buffer *text) {
    json_t *files = json_array();
    for (const FileStatus *file = status->items; file < status->items + status->count; file++) {
        char *facts = file_status_describe(file);
        json_array_append_new(files,
                              json_pack("{s:s,s:b,s:s,s:o?}", "file", file->file->name, "link",
                                        file->is_link, "state", state_names[file->state], "cause",
                                        facts ? format_string(facts) : NULL));
        free(facts);
    }
    int applied = count_in_state(status, FILE_APPLIED);
    format_print(json_pack("{s:i,s:i,s:o}", "applied", applied, "missed", status->count - applied,
                           "files", files),
                 6, text);
}
