#include "offload/analysis/invoke.h"

#include "toolchain/compiler.h"
#include "util/path.h"

#include "util/cancel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The analysis gets this long even if the budget is used up.
static const double least_seconds = 10;

// Where _OPENMP is defined, omp.h has declarations that only an OpenMP compiler can tell apart.
static const char wrapper[] = "#pragma push_macro(\"_OPENMP\")\n#undef _OPENMP\n#include_next "
                              "<omp.h>\n#pragma pop_macro(\"_OPENMP\")\n";

static bool is_compile(const Node *node) {
    return node->live && tool_is_tuned(node->step.tool) && !node->call.links && node->call.source &&
           !text_among(path_extension(node->call.source), (const char *const[]){".s", ".S", NULL});
}

// The source, and the flags that bear on what it means.
static bool add_source(const ProgramEffects *program, const SourceBuffers *buffers,
                       const Node *node, Strings *words, Error *error) {
    static const char *const unwanted[] = {"-fopenmp*", "--offload*", "-foffload*", "-fsanitize*",
                                           "-flto*",    "-fprofile*", "-fdebug-*",  "-ffile-*",
                                           "-g*",       "-O*",        "-W*",        NULL};
    Strings options = {0};
    call_select(&node->call, ROLE_OPTION | ROLE_LANGUAGE, &options);
    strings_add(words, node->call.source);
    // A C++ driver takes even a .c file for C++.
    if (strstr(path_base(options.items[0]), "++"))
        strings_add(words, "-xc++");
    for (int i = 1; i < options.count; i++) {
        if (text_starts(options.items[i], "-Xopenmp-target") ||
            text_starts(options.items[i], "-Xoffload"))
            i++;
        else if (!text_among(options.items[i], unwanted))
            strings_add(words, options.items[i]);
        else if (text_equal(options.items[i], "-fopenmp") ||
                 text_starts(options.items[i], "-fopenmp="))
            strings_add(words, "-D_OPENMP=202011");
    }
    const char *scratch = program->offload->project->scratch;
    char *header = path_join(scratch, "omp.h");
    strings_add_each(words, "-w", QUIET_FLAG, "-isystem", scratch, NULL);
    bool done = file_write(header, wrapper, strlen(wrapper), error) &&
                offload_project_remap(program->offload, buffers, node, words, error);
    free(header);
    strings_release(&options);
    return done;
}

bool analysis_parse(ProgramEffects *program, SourceFile *source, Error *error) {
    const Recording *recording = &program->offload->recording;
    bool done = true;
    // A header is read as a part of the first source that includes it.
    for (int own = 1; own >= 0; own--) {
        for (const Node *node = recording->nodes;
             done && !source->tree.count && node < recording->nodes + recording->count; node++) {
            if (!is_compile(node) ||
                own != text_equal(path_base(node->call.source), path_base(source->path)))
                continue;
            Strings words = {0};
            done = add_source(program, program->buffers, node, &words, error) &&
                   source_parse(source,
                                &(Job){words.items, node->step.folder, &node->step.environment},
                                error);
            strings_release(&words);
        }
    }
    if (!done && error->kind == ERROR_PROJECT && !program->obstacle)
        program->obstacle = text_copy(error->message);
    return done || error->kind == ERROR_PROJECT;
}

// The flags name each draft by its content, so the same command gives the same bitcode.
static bool compile(const ProgramEffects *program, const SourceBuffers *probed, const Node *node,
                    Strings *bitcodes, Buffer *complaint, Error *error) {
    const char *scratch = program->offload->project->scratch;
    Strings words = {0}, command = {0};
    Buffer printed = {0};
    Outcome outcome = {0};
    char *header = path_join(scratch, "probe.h");
    bool done = file_write(header, probes_header, strlen(probes_header), error) &&
                add_source(program, probed, node, &words, error);
    strings_adopt(bitcodes, text_format("%s/probed-" HASH_FORMAT ".bc", scratch,
                                        hash_strings(hash_text(0, node->step.folder), &words)));
    const char *bitcode = bitcodes->items[bitcodes->count - 1];
    if (done && !file_exists(bitcode)) {
        strings_add(&command, CLANG);
        strings_add_all(&command, &(Strings){words.items + 1, words.count - 1});
        strings_add_each(&command, "-O0", "-g1", "-fno-discard-value-names", "-ferror-limit=0",
                         "-fno-caret-diagnostics", "-Xclang", "-disable-O0-optnone", "-include",
                         header, "-emit-llvm", "-c", words.items[0], "-o", bitcode, NULL);
        done = process_capture(&(Job){command.items, node->step.folder, &node->step.environment},
                               &outcome, &printed, error);
    }
    if (done && outcome.status != 0)
        buffer_format(complaint, "clang cannot compile %s without -fopenmp: %s", node->call.source,
                      buffer_text(&printed));
    buffer_release(&printed);
    strings_release(&command);
    strings_release(&words);
    free(header);
    return done;
}

// Whether code that is not compiled here may call the whole_program's functions by name.
static bool is_open(const Recording *recording) {
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!node->live)
            continue;
        for (int i = 0; i < node->step.input_count; i++)
            if (node->step.inputs[i].producer < 0 &&
                !strstr(node->step.arguments.items[node->step.inputs[i].argument], ".so"))
                return true;
        for (int i = 0; i < node->step.arguments.count; i++)
            if (text_among(node->step.arguments.items[i],
                           LIST("-shared", "--shared", "-rdynamic", "--export-dynamic*",
                                "-export-dynamic", "-E")))
                return true;
        if (node->call.source && !is_compile(node))
            return true;
    }
    return false;
}

// Without a file for the table, it lists the deeds. Nothing is run if clang complains.
static bool analyse(const ProgramEffects *program, const Change *probes, const char *table,
                    Buffer *output, Buffer *complaint, Error *error) {
    const Recording *recording = &program->offload->recording;
    SourceBuffers probed = source_buffers_change(program->buffers, probes);
    Strings command = {0};
    Outcome outcome = {0};
    strings_adopt(&command, path_of_helper("honecc-passes"));
    strings_add_each(&command, table ? "--prove" : "--deeds", table, NULL);
    strings_add(&command, is_open(recording) ? "open" : "whole");
    bool done = true;
    for (const Node *node = recording->nodes; done && node < recording->nodes + recording->count;
         node++)
        done = !is_compile(node) || compile(program, &probed, node, &command, complaint, error);
    Job job = {.argv = command.items,
               .limits.seconds =
                   fmax(least_seconds, (program->offload->deadline - clock_now()) / 3)};
    if (done && !complaint->size)
        done = process_capture(&job, &outcome, output, error);
    if (done && outcome.ending == ENDED_TIME)
        buffer_format(
            complaint,
            "the analysis has not ended within %.0f s, a third of what was left of --budget",
            job.limits.seconds);
    else if (done && outcome.status != 0)
        done = error_set(error, ERROR_MACHINE, "honecc-passes cannot analyse the program: %.300s",
                         buffer_text(output));
    strings_release(&command);
    source_buffers_release(&probed);
    return done;
}

bool analysis_list(ProgramEffects *program, Buffer *listing, Error *error) {
    Change probes = probes_write(program, NULL, 0, NULL);
    Buffer complaint = {0};
    bool done = analyse(program, &probes, NULL, listing, &complaint, error);
    if (done && complaint.size)
        program->obstacle = text_format("%.400s", complaint.data);
    buffer_release(&complaint);
    change_release(&probes);
    return done;
}

// Clang gives a plan's line with each error in it. If it names none, all are given up.
static void mark_broken(Additions *plans, int count, const char *complaint) {
    bool found = false;
    for (int i = 0; i < count; i++) {
        char *line = text_format(":%d:", FIRST_PLAN_LINE + i);
        bool named = !plans[i].broken && strstr(complaint, line);
        plans[i].broken |= named;
        found |= named;
        free(line);
    }
    for (int i = 0; !found && i < count; i++)
        plans[i].broken = true;
}

static bool has_sound_plan(const Additions *plans, int count) {
    for (int i = 0; i < count; i++)
        if (!plans[i].broken)
            return true;
    return false;
}

bool analysis_prove(const ProgramEffects *program, Additions *plans, int count, Probes *table,
                    Error *error) {
    char *path = path_join(program->offload->project->scratch, "probes");
    int own_count = table->count;
    bool done = true, answered = false;
    do {
        Buffer output = {0}, complaint = {0}, answers = {0};
        table->count = own_count;
        Change probes = probes_write(program, plans, count, table);
        size_t size = (size_t)table->count * sizeof *table->items;
        done = file_write(path, table->items, size, error) &&
               analyse(program, &probes, path, &output, &complaint, error) &&
               file_read(path, size + 1, &answers, error);
        answered = done && !complaint.size && answers.size == size;
        if (answered)
            memcpy(table->items, answers.data, size);
        else
            mark_broken(plans, count, buffer_text(&complaint));
        change_release(&probes);
        buffer_release(&answers);
        buffer_release(&complaint);
        buffer_release(&output);
    } while (done && !answered && has_sound_plan(plans, count));
    if (answered)
        probes_take_answers(table->items + own_count, plans, count);
    for (int i = 0; !answered && i < own_count; i++)
        table->items[i].needed = table->items[i].type;
    free(path);
    return done;
}
