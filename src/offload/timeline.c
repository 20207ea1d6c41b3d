#include "offload/timeline.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <jansson.h>
#include <stdlib.h>

bool timeline_open(Timeline *timeline, const char *folder, Error *error) {
    *timeline = (Timeline){path_join(folder, "timeline.json")};
    timeline->draft = fopen(timeline->path, "we");
    return (timeline->draft && fputs("{\"traceEvents\":[\n", timeline->draft) >= 0) ||
           error_system(error, "cannot write %s", timeline->path);
}

void timeline_add(Timeline *timeline, int process, const Event *event, const Flow *flow) {
    static const char *const words[] = {
        [EVENT_ALLOCATION] = "allocate",    [EVENT_RELEASE] = "release",
        [EVENT_TO] = "to device",           [EVENT_FROM] = "from device",
        [EVENT_ACROSS] = "between devices", [EVENT_KERNEL] = "kernel"};
    if (!timeline->draft || event->kind >= COUNT(words) || !words[event->kind] ||
        timeline->count == MOST_TIMELINE_EVENTS)
        return;
    json_t *object =
        json_pack("{s:o*,s:s,s:s,s:f,s:f,s:i,s:I,s:{s:i,s:I,s:o*,s:i}}", "name",
                  json_sprintf("%s%s%s", words[event->kind], *flow->name ? " " : "", flow->name),
                  "cat", words[event->kind], "ph", "X", "ts", 1e-3 * (double)event->start, "dur",
                  1e-3 * (double)(event->end - event->start), "pid", process, "tid",
                  (json_int_t)event->thread, "args", "device", event->device,
                  event->kind == EVENT_KERNEL ? "trips" : "bytes", (json_int_t)event->bytes, "file",
                  json_string(path_base(flow->file)), "line", flow->line);
    fputs(timeline->count++ ? ",\n" : "", timeline->draft);
    json_dumpf(object, timeline->draft, JSON_COMPACT | JSON_REAL_PRECISION(16));
    json_decref(object);
}

bool timeline_save(Timeline *timeline, const char *path, Error *error) {
    if (fputs("\n]}\n", timeline->draft) < 0 || fflush(timeline->draft) != 0 ||
        ferror(timeline->draft))
        return error_system(error, "cannot write %s", timeline->path);
    Mapping text;
    bool saved =
        file_map(timeline->path, &text, error) && file_replace(path, text.data, text.size, error);
    mapping_release(&text);
    return saved;
}

void timeline_release(Timeline *timeline) {
    if (timeline->draft)
        fclose(timeline->draft);
    free(timeline->path);
}
