#include "build/graph.h"

#include "build/record.h"
#include "process/mounts.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <elf.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool recording_begin(const char *records, Error *error) {
    file_remove(records);
    // File times move in ticks of up to 10 ms, and what was built just now must count as old.
    usleep(11000);
    if (!folder_make(records, error))
        return false;
    char *marker = path_join(records, RECORD_START);
    bool begun = file_write(marker, "", 0, error);
    free(marker);
    return begun;
}

// Whether the node's output is a program or a shared library.
static bool is_linked(const Recording *recording, int index) {
    const Node *node = &recording->nodes[index];
    if (node->step.tool == TOOL_EDITOR && node->step.input_count &&
        node->step.inputs[0].producer >= 0)
        return is_linked(recording, node->step.inputs[0].producer);
    return tool_is_tuned(node->step.tool) && node->call.links && !node->call.partial;
}

// Two steps may make the same bytes, so the one that wrote to this very path comes first.
static int producer_of(const Index *producers, Hash content, const char *path) {
    int producer = index_get(producers, hash_text(content, path));
    return producer >= 0 ? producer : index_get(producers, content);
}

static void link_last_node(Recording *recording, Index *producers) {
    Node *node = &recording->nodes[recording->count - 1];
    Step *step = &node->step;
    node->compiled = tool_is_tuned(step->tool);
    for (Input *input = step->inputs; input < step->inputs + step->input_count; input++) {
        char *path = path_resolve(step->folder, step->arguments.items[input->argument]);
        input->producer = producer_of(producers, input->content, path);
        free(path);
        // A link takes only names from a shared library, and no decision changes those.
        if (input->producer >= 0 && tool_is_tuned(step->tool) &&
            is_linked(recording, input->producer)) {
            input->producer = -1;
            input->content = 0;
        }
        if (input->producer >= 0) {
            recording->nodes[input->producer].used = true;
            node->compiled |= recording->nodes[input->producer].compiled;
        }
    }
    // A ranlib mostly leaves the archive unchanged, and the archiver then stays its producer.
    bool idle =
        step->tool == TOOL_EDITOR && step->input_count && step->inputs[0].content == step->content;
    if (step->content && !idle) {
        index_put(producers, step->content, recording->count - 1);
        index_put(producers, hash_text(step->content, step->output), recording->count - 1);
    }
}

static bool load_node(const char *path, Recording *recording, Index *producers, Error *error) {
    Node *node = APPEND(recording->nodes, recording->count);
    if (!step_read(path, &node->step, error))
        return false;
    if (tool_is_tuned(node->step.tool) && !node->step.obstacle) {
        Strings arguments = {0};
        strings_add_all(&arguments, &node->step.arguments);
        call_read(&arguments, &node->call);
    }
    link_last_node(recording, producers);
    return true;
}

bool recording_is_runnable(const char *path) {
    Elf32_Ehdr header;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool complete = fread(&header, sizeof header, 1, file) == 1;
    fclose(file);
    return complete && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

void recording_list_new(const char *records, const char *root, Strings *paths) {
    FTS *walk = fts_open((char *const[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return;
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (text_equal(entry->fts_name, ".git") || text_equal(entry->fts_name, ".honecc"))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && record_is_new(records, entry->fts_path))
            strings_add(paths, entry->fts_path);
    }
    fts_close(walk);
}

static void find_artifacts(const char *records, const char *root, const Index *producers,
                           Recording *recording) {
    Strings paths = {0};
    recording_list_new(records, root, &paths);
    for (int i = 0; i < recording->count; i++)
        if (is_linked(recording, i))
            strings_add(&paths, recording->nodes[i].step.output);
    strings_sort(&paths);
    for (int i = 0; i < paths.count; i++) {
        if (!recording_is_runnable(paths.items[i]))
            continue;
        Hash content = hash_file(paths.items[i]);
        *APPEND(recording->artifacts, recording->artifact_count) =
            (Artifact){.path = text_copy(paths.items[i]),
                       .content = content,
                       .producer = producer_of(producers, content, paths.items[i])};
    }
    strings_release(&paths);
}

bool recording_load(const char *records, const char *root, Recording *recording, Error *error) {
    char *marker = path_join(records, RECORD_START);
    *recording = (Recording){.started = file_changed_at(marker)};
    free(marker);
    Index producers = {0};
    Strings names = {0};
    folder_list(records, &names);
    bool loaded = true;
    for (int i = 0; loaded && i < names.count; i++) {
        if (text_equal(names.items[i], RECORD_START))
            continue;
        char *path = path_join(records, names.items[i]);
        loaded = load_node(path, recording, &producers, error);
        free(path);
    }
    if (loaded)
        find_artifacts(records, root, &producers, recording);
    strings_release(&names);
    index_release(&producers);
    return loaded;
}

void recording_release(Recording *recording) {
    for (int i = 0; i < recording->count; i++) {
        step_release(&recording->nodes[i].step);
        call_release(&recording->nodes[i].call);
        free(recording->nodes[i].name);
    }
    for (int i = 0; i < recording->artifact_count; i++)
        free(recording->artifacts[i].path);
    free(recording->nodes);
    free(recording->artifacts);
    *recording = (Recording){0};
}

void recording_select_artifacts(Recording *recording, const bool *chosen) {
    int kept = 0;
    for (int i = 0; i < recording->artifact_count; i++) {
        Artifact artifact = recording->artifacts[i];
        if (!chosen[i]) {
            free(artifact.path);
            continue;
        }
        recording->artifacts[kept++] = artifact;
        if (artifact.producer >= 0)
            recording->nodes[artifact.producer].live = true;
    }
    recording->artifact_count = kept;
    for (int i = recording->count - 1; i >= 0; i--) {
        const Step *step = &recording->nodes[i].step;
        for (int k = 0; recording->nodes[i].live && k < step->input_count; k++)
            if (step->inputs[k].producer >= 0)
                recording->nodes[step->inputs[k].producer].live = true;
    }
}

bool recording_check_count(const Recording *recording, Error *error) {
    if (recording->artifact_count <= MOST_ARTIFACTS)
        return true;
    return error_set(error, ERROR_USAGE,
                     "there are %d programs and libraries to work on; the limit is %d",
                     recording->artifact_count, MOST_ARTIFACTS);
}

// Libtool names the toolchain's own objects itself when it links C++.
static bool is_start_file(const char *path) {
    static const char *const names[] = {"crt1.o",    "Scrt1.o", "crti.o",        "crtn.o",
                                        "crtbegin*", "crtend*", "crtfastmath.o", NULL};
    return text_among(path_base(path), names);
}

static bool is_old_object(const Input *input, const char *path) {
    return input->old && text_ends(path, ".o") && !is_start_file(path);
}

static bool is_fresh(const Input *input, const char *path) {
    (void)path;
    return !input->old;
}

// Counts the inputs of live steps that no recorded step has made, and that `counts` accepts.
static int count_foreign_inputs(const Recording *recording,
                                bool (*counts)(const Input *input, const char *path)) {
    int count = 0;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        const Step *step = &node->step;
        for (const Input *input = step->inputs;
             node->live && input < step->inputs + step->input_count; input++)
            count += input->content && input->producer < 0 && input->argument != step->target &&
                     counts(input, step->arguments.items[input->argument]);
    }
    return count;
}

// Whether a live link passes this file straight to the linker, as in -Wl,--whole-archive,libx.a.
static bool is_linked_unseen(const Recording *recording, const char *path) {
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        for (int i = 0; node->live && node->call.links && i < node->call.arguments.count; i++)
            if (node->call.roles[i] == ROLE_LINKER &&
                strstr(node->call.arguments.items[i], path_base(path)))
                return true;
    return false;
}

bool recording_is_complete(const Recording *recording) {
    for (int i = 0; i < recording->artifact_count; i++)
        if (recording->artifacts[i].producer < 0)
            return false;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (!node->used && (node->step.tool == TOOL_ARCHIVER || call_is_compile(&node->call)) &&
            is_linked_unseen(recording, node->step.output))
            return false;
    // An object from elsewhere is harmless, unless an unrecorded tool has made it from a recorded
    // one.
    if (!count_foreign_inputs(recording, is_fresh))
        return true;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (call_is_compile(&node->call) && !node->used && file_exists(node->step.output))
            return false;
    return true;
}

int recording_old_objects(const Recording *recording) {
    return count_foreign_inputs(recording, is_old_object);
}

void recording_outputs(const Recording *recording, Strings *paths) {
    for (int i = 0; i < recording->count; i++) {
        const char *output = recording->nodes[i].step.output;
        if (!output || !recording->nodes[i].compiled || !file_exists(output))
            continue;
        strings_add(paths, output);
        // For DIR/.libs/NAME.o and DIR/NAME.o, make looks at libtool's DIR/NAME.lo.
        char *folder = path_parent(output);
        const char *name = path_base(output);
        char *stand_in =
            text_format("%s/%s%.*s.lo", folder, text_ends(folder, "/.libs") ? "../" : "",
                        (int)(path_extension(name) - name), name);
        if (file_exists(stand_in))
            strings_add(paths, stand_in);
        free(stand_in);
        free(folder);
    }
}
