#include "offload/trace/timeline.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <stdlib.h>

bool timeline_open(Timeline *timeline, const char *folder, Error *error) {
    *timeline = (Timeline){path_join(folder, "timeline.json")};
    timeline->source_buffer = fopen(timeline->path, "we");
    return (timeline->source_buffer &&
            fputs("{\"traceEvents\":[\n", timeline->source_buffer) >= 0) ||
           error_system(error, "cannot write %s", timeline->path);
}

void timeline_add(Timeline *timeline, int process, const Event *event, const TraceSite *site) {
    static const char *const words[] = {
        [EVENT_ALLOCATION] = "allocate",    [EVENT_RELEASE] = "release",
        [EVENT_TO] = "to device",           [EVENT_FROM] = "from device",
        [EVENT_ACROSS] = "between devices", [EVENT_KERNEL] = "kernel"};
    if (!timeline->source_buffer || event->kind >= COUNT(words) || !words[event->kind] ||
        timeline->count == MOST_TIMELINE_EVENTS)
        return;
    json_t *object =
        json_pack("{s:o*,s:s,s:s,s:f,s:f,s:i,s:I,s:{s:i,s:I,s:o*,s:i}}", "name",
                  json_sprintf("%s%s%s", words[event->kind], *site->name ? " " : "", site->name),
                  "cat", words[event->kind], "ph", "X", "ts", 1e-3 * (double)event->start, "dur",
                  1e-3 * (double)(event->end - event->start), "pid", process, "tid",
                  (json_int_t)event->thread, "args", "device", event->device,
                  event->kind == EVENT_KERNEL ? "trips" : "bytes", (json_int_t)event->bytes, "file",
                  json_string(path_base(site->file)), "line", site->line);
    fputs(timeline->count++ ? ",\n" : "", timeline->source_buffer);
    json_dumpf(object, timeline->source_buffer, JSON_COMPACT | JSON_REAL_PRECISION(16));
    json_decref(object);
}

bool timeline_save(Timeline *timeline, const char *path, Error *error) {
    if (fputs("\n]}\n", timeline->source_buffer) < 0 || fflush(timeline->source_buffer) != 0 ||
        ferror(timeline->source_buffer))
        return error_system(error, "cannot write %s", timeline->path);
    Mapping text;
    bool saved =
        file_map(timeline->path, &text, error) && file_replace(path, text.data, text.size, error);
    mapping_release(&text);
    return saved;
}

void timeline_release(Timeline *timeline) {
    if (timeline->source_buffer)
        fclose(timeline->source_buffer);
    free(timeline->path);
}
