#include "offload/trace/timeline.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <stdlib.h>

bool timeline_open(Timeline *timeline, const char *folder, Error *error) {
    *timeline = (Timeline){.path = path_join(folder, "timeline.json")};
    timeline->file = fopen(timeline->path, "we");
    if (!timeline->file || fputs("{\"traceEvents\":[\n", timeline->file) < 0)
        return error_system(error, "cannot write %s", timeline->path);
    return true;
}
void timeline_add(Timeline *timeline, int process, const Event *event, const TraceSite *site) {
    static const char *const names[] = {
        [EVENT_ALLOCATION] = "allocate",    [EVENT_RELEASE] = "release",
        [EVENT_TO] = "to device",           [EVENT_FROM] = "from device",
        [EVENT_ACROSS] = "between devices", [EVENT_KERNEL] = "kernel"};
    if (!timeline->file || event->kind >= COUNT(names) || !names[event->kind] ||
        timeline->count == MOST_TIMELINE_EVENTS)
        return;
    json_t *object =
        json_pack("{s:o*,s:s,s:s,s:f,s:f,s:i,s:I,s:{s:i,s:I,s:o*,s:i}}", "name",
                  json_sprintf("%s%s%s", names[event->kind], *site->name ? " " : "", site->name),
                  "cat", names[event->kind], "ph", "X", "ts", 1e-3 * (double)event->start, "dur",
                  1e-3 * (double)(event->end - event->start), "pid", process, "tid",
                  (json_int_t)event->thread, "args", "device", event->device,
                  event->kind == EVENT_KERNEL ? "trips" : "bytes", (json_int_t)event->bytes, "file",
                  json_string(path_base(site->file)), "line", site->line);
    if (timeline->count)
        fputs(",\n", timeline->file);
    timeline->count++;
    json_dumpf(object, timeline->file, JSON_COMPACT | JSON_REAL_PRECISION(16));
    json_decref(object);
}

bool timeline_save(Timeline *timeline, const char *path, Error *error) {
    if (fputs("\n]}\n", timeline->file) < 0 || fflush(timeline->file) != 0 ||
        ferror(timeline->file))
        return error_system(error, "cannot write %s", timeline->path);
    Mapping text;
    bool saved = file_map(timeline->path, &text, error);
    if (saved)
        saved = file_replace(path, text.data, text.size, error);
    mapping_release(&text);
    return saved;
}

void timeline_release(Timeline *timeline) {
    if (timeline->file)
        fclose(timeline->file);
    free(timeline->path);
}
