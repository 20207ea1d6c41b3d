#include "offload/analysis/invoke.h"

#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The analysis gets this long even if the budget is used up.
static const double min_seconds = 10;

// Where _OPENMP is defined, omp.h has declarations that only an OpenMP compiler can tell apart.
static const char omp_header_wrapper[] =
    "#pragma push_macro(\"_OPENMP\")\n#undef _OPENMP\n#include_next "
    "<omp.h>\n#pragma pop_macro(\"_OPENMP\")\n";

static bool is_compile(const Node *node) {
    return node->live && tool_is_tuned(node->step.tool) && !node->call.links && node->call.source &&
           !text_among(path_extension(node->call.source), (const char *const[]){".s", ".S", NULL});
}

// Appends the source and the flags that affect its meaning.
static bool add_source(const ProgramEffects *program, const SourceBuffers *buffers,
                       const Node *node, Strings *arguments, Error *error) {
    static const char *const unwanted[] = {"-fopenmp*", "--offload*", "-foffload*", "-fsanitize*",
                                           "-flto*",    "-fprofile*", "-fdebug-*",  "-ffile-*",
                                           "-g*",       "-O*",        "-W*",        NULL};
    Strings options = {0};
    call_select(&node->call, ROLE_OPTION | ROLE_LANGUAGE, &options);
    strings_add(arguments, node->call.source);
    // A C++ driver takes even a .c file for C++.
    if (strstr(path_base(options.items[0]), "++"))
        strings_add(arguments, "-xc++");
    for (int i = 1; i < options.count; i++) {
        if (text_starts(options.items[i], "-Xopenmp-target") ||
            text_starts(options.items[i], "-Xoffload"))
            i++;
        else if (!text_among(options.items[i], unwanted))
            strings_add(arguments, options.items[i]);
        else if (text_equal(options.items[i], "-fopenmp") ||
                 text_starts(options.items[i], "-fopenmp="))
            strings_add(arguments, "-D_OPENMP=202011");
    }
    const char *scratch = program->offload->project->scratch;
    char *header = path_join(scratch, "omp.h");
    strings_add_each(arguments, "-w", QUIET_FLAG, "-isystem", scratch, NULL);
    bool ok = file_write(header, omp_header_wrapper, strlen(omp_header_wrapper), error);
    if (ok)
        ok = offload_project_remap(program->offload, buffers, node, arguments, error);
    free(header);
    strings_release(&options);
    return ok;
}

static bool parse_as_part_of(const ProgramEffects *program, SourceFile *source, const Node *node,
                             Error *error) {
    Strings arguments = {0};
    bool ok = add_source(program, program->buffers, node, &arguments, error);
    Job job = {.argv = arguments.items,
               .folder = node->step.folder,
               .environment = &node->step.environment};
    if (ok)
        ok = source_parse(source, &job, error);
    strings_release(&arguments);
    return ok;
}

// Tries the compile steps whose source has this file's name, or else all the others, until one
// yields a tree.
static bool parse_in_steps(const ProgramEffects *program, SourceFile *source, bool same_name,
                           Error *error) {
    const Recording *recording = &program->offload->recording;
    for (int i = 0; i < recording->count && !source->tree.count; i++) {
        const Node *node = &recording->nodes[i];
        if (!is_compile(node) ||
            same_name != text_equal(path_base(node->call.source), path_base(source->path)))
            continue;
        if (!parse_as_part_of(program, source, node, error))
            return false;
    }
    return true;
}

bool analysis_parse(ProgramEffects *program, SourceFile *source, Error *error) {
    bool parsed = parse_in_steps(program, source, true, error);
    // A header is read as a part of the first source that includes it.
    if (parsed)
        parsed = parse_in_steps(program, source, false, error);
    if (parsed)
        return true;
    if (error->kind != ERROR_PROJECT)
        return false;
    if (!program->obstacle)
        program->obstacle = text_copy(error->message);
    return true;
}

// The flags name each buffer by its content, so the same command produces the same bitcode.
static bool compile(const ProgramEffects *program, const SourceBuffers *probed, const Node *node,
                    Strings *bitcodes, Buffer *diagnostics, Error *error) {
    const char *scratch = program->offload->project->scratch;
    Strings arguments = {0}, command = {0};
    Buffer printed = {0};
    Outcome outcome = {0};
    char *header = path_join(scratch, "probe.h");
    bool ok = file_write(header, probes_header, strlen(probes_header), error);
    if (ok)
        ok = add_source(program, probed, node, &arguments, error);
    strings_adopt(bitcodes, text_format("%s/probed-" HASH_FORMAT ".bc", scratch,
                                        hash_strings(hash_text(0, node->step.folder), &arguments)));
    const char *bitcode = bitcodes->items[bitcodes->count - 1];
    if (ok && !file_exists(bitcode)) {
        strings_add(&command, CLANG);
        strings_add_all(&command,
                        &(Strings){.items = arguments.items + 1, .count = arguments.count - 1});
        strings_add_each(&command, "-O0", "-g1", "-fno-discard-value-names", "-ferror-limit=0",
                         "-fno-caret-diagnostics", "-Xclang", "-disable-O0-optnone", "-include",
                         header, "-emit-llvm", "-c", arguments.items[0], "-o", bitcode, NULL);
        ok = process_capture(&(Job){.argv = command.items,
                                    .folder = node->step.folder,
                                    .environment = &node->step.environment},
                             &outcome, &printed, error);
    }
    if (ok && outcome.status != 0)
        buffer_format(diagnostics, "clang cannot compile %s without -fopenmp: %s",
                      node->call.source, buffer_text(&printed));
    buffer_release(&printed);
    strings_release(&command);
    strings_release(&arguments);
    free(header);
    return ok;
}

// Whether code that is not compiled here may call the program's functions by name.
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

// Runs the proof on the file `table`, or lists the effects if `table` is NULL. honecc-passes is not
// run if clang reports an error.
static bool run_passes(const ProgramEffects *program, const Change *probes, const char *table,
                       Buffer *output, Buffer *diagnostics, Error *error) {
    const Recording *recording = &program->offload->recording;
    SourceBuffers probed = source_buffers_edit(program->buffers, probes);
    Strings command = {0};
    Outcome outcome = {0};
    strings_adopt(&command, path_of_helper("honecc-passes"));
    strings_add_each(&command, table ? "--prove" : "--effects", table, NULL);
    strings_add(&command, is_open(recording) ? "open" : "whole");
    bool ok = true;
    for (const Node *node = recording->nodes; ok && node < recording->nodes + recording->count;
         node++)
        if (is_compile(node))
            ok = compile(program, &probed, node, &command, diagnostics, error);
    Job job = {.argv = command.items,
               .limits.seconds = fmax(min_seconds, (program->offload->deadline - clock_now()) / 3)};
    if (ok && !diagnostics->size)
        ok = process_capture(&job, &outcome, output, error);
    if (ok && outcome.ending == ENDED_TIME)
        buffer_format(
            diagnostics,
            "the analysis has not ended within %.0f s, a third of what was left of --budget",
            job.limits.seconds);
    else if (ok && outcome.status != 0)
        ok = error_set(error, ERROR_MACHINE, "honecc-passes cannot analyse the program: %.300s",
                       buffer_text(output));
    strings_release(&command);
    source_buffers_release(&probed);
    return ok;
}

bool analysis_list(ProgramEffects *program, Buffer *listing, Error *error) {
    Change probes = probes_write(program, NULL, 0, NULL);
    Buffer diagnostics = {0};
    bool ok = run_passes(program, &probes, NULL, listing, &diagnostics, error);
    if (ok && diagnostics.size)
        program->obstacle = text_format("%.400s", diagnostics.data);
    buffer_release(&diagnostics);
    change_release(&probes);
    return ok;
}

// Clang reports an error in a plan at that plan's line number. If the errors name no plan, all
// plans are marked.
static void mark_broken(Additions *plans, int count, const char *diagnostics) {
    bool found = false;
    for (int i = 0; i < count; i++) {
        char *line = text_format(":%d:", FIRST_PLAN_LINE + i);
        bool named = !plans[i].broken && strstr(diagnostics, line);
        plans[i].broken |= named;
        found |= named;
        free(line);
    }
    for (int i = 0; !found && i < count; i++)
        plans[i].broken = true;
}

static bool has_unbroken_plan(const Additions *plans, int count) {
    for (int i = 0; i < count; i++)
        if (!plans[i].broken)
            return true;
    return false;
}

bool analysis_prove(const ProgramEffects *program, Additions *plans, int count, Probes *table,
                    Error *error) {
    char *path = path_join(program->offload->project->scratch, "probes");
    int original_count = table->count;
    bool ok = true, answered = false;
    do {
        Buffer output = {0}, diagnostics = {0}, answers = {0};
        table->count = original_count;
        Change probes = probes_write(program, plans, count, table);
        size_t size = (size_t)table->count * sizeof *table->items;
        ok = file_write(path, table->items, size, error);
        if (ok)
            ok = run_passes(program, &probes, path, &output, &diagnostics, error);
        if (ok)
            ok = file_read(path, size + 1, &answers, error);
        answered = ok && !diagnostics.size && answers.size == size;
        if (answered)
            memcpy(table->items, answers.data, size);
        else
            mark_broken(plans, count, buffer_text(&diagnostics));
        change_release(&probes);
        buffer_release(&answers);
        buffer_release(&diagnostics);
        buffer_release(&output);
    } while (ok && !answered && has_unbroken_plan(plans, count));
    if (answered)
        probes_take_answers(table->items + original_count, plans, count);
    for (int i = 0; !answered && i < original_count; i++)
        table->items[i].needed = table->items[i].type;
    free(path);
    return ok;
}
