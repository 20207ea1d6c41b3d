// Follows the application's programs, to know the source of each and whether it has changed.
#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "toolchain/response_file.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef void Notify(cl_program, void *);

void program_refer(Program *program, int change) {
    if (!program || !layer_add_references(program->handle, program, &program->references, change))
        return;
    binaries_forget(program);
    free(program->given);
    free(program->source);
    free(program->options);
    free(program);
}

static Program *follow(cl_program handle) {
    Program *program = memory_new(1, sizeof *program);
    *program = (Program){.handle = handle, .lock = PTHREAD_MUTEX_INITIALIZER};
    layer_add_references(handle, program, &program->references, 1);
    return program;
}

static cl_program create_from_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status) {
    cl_program handle = below->clCreateProgramWithSource(context, count, strings, lengths, status);
    if (!handle)
        return NULL;
    Buffer source = {0};
    for (cl_uint i = 0; i < count; i++)
        buffer_append(&source, strings[i],
                      lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    Program *program = follow(handle);
    program->given = buffer_take(&source);
    pyopencl_strip(program->given);
    return handle;
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status) {
    cl_program handle = below->clCreateProgramWithBinary(context, count, devices, sizes, binaries,
                                                         statuses, status);
    if (handle && count == 1) {
        Program *program = follow(handle);
        program->binary = hash_bytes(0, *binaries, *sizes);
        program->binary_size = *sizes;
    }
    return handle;
}

// Sorts a build's options into those for macros and the rest, and drops the folders of headers.
static void sort_options(const char *options, Buffer *macros, Buffer *others) {
    Strings words = {0};
    response_split(options, &words);
    for (int i = 0; i < words.count; i++) {
        bool is_value = i && text_among(words.items[i - 1], LIST("-D", "-U", "-I"));
        const char *option = words.items[i - is_value];
        if (text_among(option, LIST("-D*", "-U*")))
            buffer_add_word(macros, words.items[i]);
        else if (!text_starts(option, "-I"))
            buffer_format(others, " %s", words.items[i]);
    }
    strings_release(&words);
}

// Where headers are written in, their folders do not count, so that a recipe fits any checkout.
static Hash hash_program(const Program *program) {
    Buffer options = {0};
    if (text_equal(program->source, program->given))
        buffer_add(&options, program->options);
    else
        sort_options(program->options, &options, &options);
    macros_add_driver_options(&options);
    Hash hash = hash_text(hash_text(0, program->source), buffer_text(&options));
    buffer_release(&options);
    return hash;
}

static void read_source(Program *program, const Strings *headers) {
    if (program->given)
        program->source = includes_expand(program->given, program->options, headers);
    program->hash = program->source ? hash_program(program) : 0;
}

// Returns true for the program's first build. An application may build for its devices one by one,
// or again; if the options or the headers differ, the program is left untuned.
static bool record_build(Program *program, const char *options, const Strings *headers) {
    if (!program)
        return false;
    options = options ? options : "";
    pthread_mutex_lock(&program->lock);
    bool first = !program->options;
    if (first) {
        program->options = text_copy(options);
        read_source(program, headers);
    } else {
        char *source = program->given ? includes_expand(program->given, options, headers) : NULL;
        if (!text_equal(program->options, options) || !text_equal(program->source, source))
            program->hash = program->binary = 0;
        free(source);
    }
    pthread_mutex_unlock(&program->lock);
    return first;
}

// An application may try a failed build again with other options. Its callback may have released
// the program, which is therefore looked up again.
static void forget_build(cl_program handle) {
    Program *program = layer_find(handle);
    if (!program)
        return;
    pthread_mutex_lock(&program->lock);
    free(program->options);
    free(program->source);
    program->options = program->source = NULL;
    program->hash = 0;
    pthread_mutex_unlock(&program->lock);
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *devices,
                    const char *options, Notify *notify, void *data) {
    bool first = record_build(layer_find(handle), options, &(Strings){0});
    cl_int status = below->clBuildProgram(handle, count, devices, options, notify, data);
    if (first && status != CL_SUCCESS)
        forget_build(handle);
    return status;
}

static cl_int compile(cl_program handle, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint header_count, const cl_program *texts,
                      const char **names, Notify *notify, void *data) {
    Strings headers = {0};
    for (cl_uint i = 0; texts && names && i < header_count; i++) {
        const Program *header = layer_find(texts[i]);
        strings_add_each(&headers, names[i], header && header->given ? header->given : "#error",
                         NULL);
    }
    bool first = record_build(layer_find(handle), options, &headers);
    strings_release(&headers);
    cl_int status = below->clCompileProgram(handle, count, devices, options, header_count, texts,
                                            names, notify, data);
    if (first && status != CL_SUCCESS)
        forget_build(handle);
    return status;
}

// Returns false if the part's source is unknown, or it differs from the earlier parts in other
// options than macros.
static bool add_part(const Program *part, Buffer *source, char **options) {
    if (!part || !part->hash)
        return false;
    Buffer macros = {0}, others = {0};
    sort_options(part->options, &macros, &others);
    if (!text_starts(part->source, PART_LINE))
        buffer_format(source, PART_LINE " %s\n", buffer_text(&macros));
    buffer_format(source, "%s\n\n", part->source + text_bom_size(part->source));
    if (!*options)
        *options = text_copy(buffer_text(&others));
    bool agrees = text_equal(*options, buffer_text(&others)) && !strchr(buffer_text(&macros), '\n');
    buffer_release(&macros);
    buffer_release(&others);
    return agrees;
}

// The other options of a link change the arithmetic of all its parts.
static bool is_plain_link(const char *options) {
    Strings words = {0};
    strings_split(&words, options ? options : "", " \t\n");
    bool plain = true;
    for (int i = 0; i < words.count; i++)
        plain &= text_among(words.items[i], LIST("-create-library", "-enable-link-options"));
    strings_release(&words);
    return plain;
}

static cl_program link_parts(cl_context context, cl_uint count, const cl_device_id *devices,
                             const char *options, cl_uint part_count, const cl_program *parts,
                             Notify *notify, void *data, cl_int *status) {
    Buffer source = {0};
    char *shared = NULL;
    // A callback may release the new program before it is returned.
    bool is_known = parts && part_count && !notify && is_plain_link(options);
    for (cl_uint i = 0; is_known && i < part_count; i++)
        is_known = add_part(layer_find(parts[i]), &source, &shared);
    cl_program handle = below->clLinkProgram(context, count, devices, options, part_count, parts,
                                             notify, data, status);
    if (handle && is_known) {
        Program *program = follow(handle);
        program->source = buffer_take(&source);
        program->options = text_copy(shared);
        program->hash = hash_program(program);
    }
    buffer_release(&source);
    free(shared);
    return handle;
}

// The source of a binary is looked for only once one of its kernels matters.
Program *program_with_source(cl_program handle) {
    Program *program = layer_find(handle);
    if (!program)
        return NULL;
    pthread_mutex_lock(&program->lock);
    if (program->binary && program->options) {
        program->given = pyopencl_source(program->binary, program->binary_size);
        program->binary = 0;
        read_source(program, &(Strings){0});
    }
    bool is_known = program->hash != 0;
    pthread_mutex_unlock(&program->lock);
    return is_known ? program : NULL;
}

static cl_int retain(cl_program handle) {
    program_refer(layer_find(handle), 1);
    return below->clRetainProgram(handle);
}

static cl_int release(cl_program handle) {
    program_refer(layer_find(handle), -1);
    return below->clReleaseProgram(handle);
}

void programs_attach(cl_icd_dispatch *table) {
    table->clCreateProgramWithSource = create_from_source;
    table->clCreateProgramWithBinary = create_from_binary;
    table->clBuildProgram = build;
    table->clCompileProgram = compile;
    table->clLinkProgram = link_parts;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
}
