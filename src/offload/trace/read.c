#include "offload/trace/read.h"

#include "build/intercept.h"
#include "offload/trace/waste.h"
#include "process/process.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXTS_LIMIT = 256 << 20, ADDRESSES_A_CALL = 1000 };

typedef struct {
    char *module; // NULL unless the text is a site
    char *offset;
    char *words; // a site's file, or a name
    int line;
} TraceText;

typedef struct {
    Trace *trace;
    Timeline *timeline;
    // The remaining fields are of the process that is being read.
    int process;
    TraceText *texts; // the first is empty
    int text_count;
    Index sites;
    Index device_types; // the number of each one's text
} TraceReader;

bool trace_environment(const char *folder, Strings *environment, Error *error) {
    strings_adopt(environment, text_format(EVENTS_VARIABLE "=%s", folder));
    strings_add(environment, "OMP_TOOL=enabled");
    if (!intercept_preload("libhonecc-ompt.so", environment, error))
        return error_note(error, "It is built only where libomp-" HONECC_LLVM_VERSION
                                 "-dev is installed.");
    return folder_make(folder, error);
}

// Returns FIRST, and sets `line`, from ";FIRST;SECOND;LINE;COLUMN;;". FIRST may hold a semicolon,
// so the fields are counted from the end.
static char *first_field(const char *text, int *line) {
    const char *at = text + strlen(text);
    for (int passed = 0; at > text && passed < 5;) {
        at--;
        passed += *at == ';';
        if (passed == 4 && *at == ';')
            *line = (int)strtol(at + 1, NULL, 10);
    }
    return at > text && *line ? text_slice(text + 1, (size_t)(at - text - 1)) : text_copy("");
}

static TraceText read_text(const char *line) {
    TraceText text = {0};
    const char *offset = strchr(line, '\t'), *rest = offset ? strchr(offset + 1, '\t') : NULL;
    if (rest) {
        text.module = text_slice(line, (size_t)(offset - line));
        text.offset = text_slice(offset + 1, (size_t)(rest - offset - 1));
        text.words = first_field(rest + 1, &text.line);
    } else if (*line == ';') {
        text.words = first_field(line, &text.line);
    } else {
        text.words = text_copy(line);
    }
    return text;
}

// A directive knows its line, but only the debug information knows its file's folder.
static void set_location(TraceText *site, const json_t *frames) {
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const char *file =
            json_string_value(json_object_get(json_array_get(frames, i), "FileName"));
        int line = (int)json_integer_value(json_object_get(json_array_get(frames, i), "Line"));
        if (!file || !*file)
            continue;
        bool matches = site->line ? text_equal(path_base(file), path_base(site->words)) : line != 0;
        if (!matches)
            continue;
        free(site->words);
        site->words = text_copy(file);
        if (!site->line)
            site->line = line;
        break;
    }
}

static void symbolise_batch(TraceText **sites, int count) {
    Strings command = {0};
    Buffer printed = {0};
    Outcome outcome;
    strings_add_each(&command, "llvm-symbolizer-" HONECC_LLVM_VERSION, "--output-style=JSON",
                     "--no-debuginfod", NULL);
    for (int i = 0; i < count; i++)
        strings_adopt(&command, text_format("FILE:\"%s\" %s", sites[i]->module, sites[i]->offset));
    if (process_capture(&(Job){.argv = command.items}, &outcome, &printed, &(Error){0}) &&
        outcome.status == 0) {
        json_t *list = json_loads(buffer_text(&printed), 0, NULL);
        for (int i = 0; i < count; i++)
            set_location(sites[i], json_object_get(json_array_get(list, (size_t)i), "Symbol"));
        json_decref(list);
    }
    buffer_release(&printed);
    strings_release(&command);
}

static void symbolise(TraceReader *reader) {
    TraceText *sites[ADDRESSES_A_CALL];
    int count = 0;
    for (int i = 0; i < reader->text_count; i++) {
        if (reader->texts[i].module && *reader->texts[i].module)
            sites[count++] = &reader->texts[i];
        if (count && (count == ADDRESSES_A_CALL || i + 1 == reader->text_count)) {
            symbolise_batch(sites, count);
            count = 0;
        }
    }
    for (TraceText *text = reader->texts; text < reader->texts + reader->text_count; text++) {
        char *real = text->module ? realpath(text->words, NULL) : NULL;
        if (real) {
            free(text->words);
            text->words = real;
        }
    }
}

static bool read_texts(TraceReader *reader, const char *path, Error *error) {
    Buffer content = {0};
    bool read = file_read(path, TEXTS_LIMIT, &content, error);
    *APPEND(reader->texts, reader->text_count) = read_text("");
    for (char *line = content.data; line;) {
        char *end = strchr(line, '\n');
        if (!end)
            break;
        *end = '\0';
        *APPEND(reader->texts, reader->text_count) = read_text(line);
        line = end + 1;
    }
    buffer_release(&content);
    symbolise(reader);
    return read;
}

static const TraceText *text_at(const TraceReader *reader, uint32_t number) {
    return &reader->texts[number < (uint32_t)reader->text_count ? number : 0];
}

static void add_once(Strings *list, const char *text) {
    if (text && *text && strings_find(list, text) < 0)
        strings_add(list, text);
}

static int site_of(TraceReader *reader, const Event *event) {
    Hash key = hash_number(hash_number(event->site, event->name), (uint64_t)event->device);
    const TraceText *site = text_at(reader, event->site);
    if (index_get(&reader->sites, key) < 0) {
        index_put(&reader->sites, key,
                  trace_site(reader->trace, site->words, site->line,
                             text_at(reader, event->name)->words));
        int type_text = index_get(&reader->device_types, hash_number(0, (uint64_t)event->device));
        const char *type = text_at(reader, type_text < 0 ? 0 : (uint32_t)type_text)->words;
        add_once(&reader->trace->devices, *type ? type : "unknown");
        add_once(&reader->trace->modules, site->module);
    }
    return index_get(&reader->sites, key);
}

static void take_events(TraceReader *reader, FILE *file) {
    Trace *trace = reader->trace;
    WasteDetector *detector = waste_detector_new(trace);
    Event event;
    while (fread(&event, sizeof event, 1, file) == 1 && event.kind != EVENT_NONE) {
        trace->events++;
        trace->fallbacks += event.kind == EVENT_FALLBACK;
        trace->cut_short |= event.kind == EVENT_LOSS;
        if (event.kind == EVENT_DEVICE)
            index_put(&reader->device_types, hash_number(0, (uint64_t)event.device),
                      (int)event.name);
        if (event.kind == EVENT_DEVICE || event.kind == EVENT_FALLBACK || event.kind == EVENT_LOSS)
            continue;
        int site = site_of(reader, &event);
        waste_detector_take(detector, &event, site);
        timeline_add(reader->timeline, reader->process, &event, &trace->sites[site]);
    }
    waste_detector_close(detector);
}

static bool read_files(TraceReader *reader, const char *events, const char *texts, Error *error) {
    FILE *file = fopen(events, "re");
    if (!file)
        return error_system(error, "cannot read %s", events);
    bool read = read_texts(reader, texts, error);
    if (read)
        take_events(reader, file);
    fclose(file);
    return read;
}

static bool read_process(TraceReader *reader, const char *folder, int process, Error *error) {
    char *events = text_format("%s/%d.events", folder, process),
         *texts = text_format("%s/%d.texts", folder, process);
    *reader =
        (TraceReader){.trace = reader->trace, .timeline = reader->timeline, .process = process};
    bool read = read_files(reader, events, texts, error);
    for (TraceText *text = reader->texts; text < reader->texts + reader->text_count; text++) {
        free(text->module);
        free(text->offset);
        free(text->words);
    }
    free(reader->texts);
    index_release(&reader->sites);
    index_release(&reader->device_types);
    file_remove(events);
    file_remove(texts);
    free(events);
    free(texts);
    return read;
}

bool trace_read(const char *folder, const char *timeline_path, Trace *trace, Error *error) {
    Timeline timeline = {0};
    TraceReader reader = {.trace = trace, .timeline = &timeline};
    Strings names = {0};
    bool done = true;
    if (timeline_path)
        done = timeline_open(&timeline, folder, error);
    folder_list(folder, &names);
    for (int i = 0; done && i < names.count; i++)
        if (text_ends(names.items[i], ".events"))
            done = read_process(&reader, folder, (int)strtol(names.items[i], NULL, 10), error);
    if (done && timeline_path)
        done = timeline_save(&timeline, timeline_path, error);
    timeline_release(&timeline);
    strings_release(&names);
    return done;
}
