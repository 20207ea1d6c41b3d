#include "link/resolution.h"

#include "elf/linked.h"
#include "elf/symbols.h"
#include "util/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// The diagnostics of a successful link are dropped, since the last link prints them again. So are
// the options that print to standard output, where a map would be mixed with the trace.
static bool run_traced(const ToolInvocation *task, const CompilerCommand *spelt, Buffer *trace,
                       Error *error) {
    Strings arguments = {0};
    for (char *const *at = spelt->arguments.items; *at; at++) {
        if (text_equal(*at, "-Xlinker") &&
            text_among(at[1], LIST("-M", "--print-map", "--verbose", "--cref")))
            at++;
        else
            strings_add(&arguments, *at);
    }
    strings_add(&arguments, TRACE_OPTION);
    bool ran = invoke_run(task, &arguments, trace, error);
    if (task->result->succeeded)
        buffer_release(&task->result->printed);
    return ran;
}

static void list_interposable(Resolution *resolution) {
    Strings names = {0};
    symbols_list_interposable(&resolution->output, true, &names);
    for (int i = 0; i < names.count; i++) {
        const ImageSymbol *export = resolution_export(resolution, names.items[i]);
        bool is_function = export && export->type == STT_FUNC;
        if (!is_function || !resolution->task->plan->binds_locally)
            strings_add(&resolution->interposable, names.items[i]);
    }
    strings_release(&names);
}

// The output is read from a copy, because later links write to the same path.
static bool read_output(Resolution *resolution, Error *error) {
    Image *output = &resolution->output;
    char *path = invoke_path(resolution->task, resolution->call.output);
    char *copy = path_join(resolution->task->context->scratch, "own");
    bool copied = file_copy(path, copy, error);
    image_open(copy, output);
    file_remove(copy);
    free(copy);
    image_read_symbols(output);
    resolution->library = linked_is_library(output);
    linked_list_exports(output, &resolution->exports, &resolution->export_count);
    for (int i = 0; i < resolution->export_count; i++)
        index_put(&resolution->export_by_name, hash_text(0, resolution->exports[i].name), i);
    if (resolution->library)
        list_interposable(resolution);
    free(path);
    return copied;
}

bool resolution_take(const ToolInvocation *task, Resolution *resolution, Error *error) {
    const char *folder = task->context->how.folder ? task->context->how.folder : ".";
    *resolution = (Resolution){.task = task, .folder = folder};
    Buffer trace = {0};
    options_spell_out(task->call, folder, &resolution->call);
    bool ran = run_traced(task, &resolution->call, &trace, error);
    if (task->result->succeeded) {
        inputs_read(buffer_text(&trace), &resolution->call, folder, &resolution->inputs);
        options_read(task->call, folder, &resolution->inputs.scripts, &resolution->options);
        ran = read_output(resolution, error);
    }
    buffer_release(&trace);
    return ran;
}

void resolution_release(Resolution *resolution) {
    call_release(&resolution->call);
    inputs_release(&resolution->inputs);
    options_release(&resolution->options);
    image_release(&resolution->output);
    free(resolution->exports);
    index_release(&resolution->export_by_name);
    strings_release(&resolution->interposable);
}

const ImageSymbol *resolution_export(const Resolution *resolution, const char *name) {
    int at = index_get(&resolution->export_by_name, hash_text(0, name));
    return at < 0 ? NULL : &resolution->exports[at];
}

void resolution_exclude(const Resolution *resolution, LinkInput *input, const char *format, ...) {
    if (!input->in_lto)
        return;
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    input->in_lto = false;
    exclusions_add(&resolution->task->result->exclusions, input->trailer.source, FROM_LTO, reason);
}

static bool has_stem(const char *name, const char *stem) {
    if (!text_starts(name, stem))
        return false;
    char *actual = symbol_stem(name);
    bool same = text_equal(actual, stem) || text_equal(name, stem);
    free(actual);
    return same;
}

static bool defines(const Image *image, const char *stem) {
    EACH_SYMBOL (symbol, image)
        if (!symbol->undefined && has_stem(symbol->name, stem))
            return true;
    return false;
}

bool resolution_exclude_definers(const Resolution *resolution, const char *stem,
                                 const char *reason) {
    const ImageSymbol *export = resolution_export(resolution, stem);
    bool found = false;
    EACH_INPUT (input, &resolution->inputs) {
        if (!input->in_lto || !*stem || !defines(&input->image, stem))
            continue;
        resolution_exclude(resolution, input, "%s", reason);
        found = true;
        // One copy of an inline function outside LTO is enough.
        if (export && symbol_seems_vague(export))
            break;
    }
    return found;
}

bool resolution_has_lto(const Resolution *resolution) {
    EACH_INPUT (input, &resolution->inputs)
        if (input->in_lto)
            return true;
    return false;
}
