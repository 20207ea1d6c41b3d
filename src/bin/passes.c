// honecc-passes: does all of honecc's work on LLVM bitcode.
//
//   honecc-passes IN.bc OUT.bc STEP…               transforms a module, for compile/
//   honecc-passes --serve                          serves policy/ (llvm/server.h)
//   honecc-passes --effects open|whole IN.bc…        lists memory effects, for offload/
//   honecc-passes --prove TABLE open|whole IN.bc…  answers the probes in TABLE, for offload/
//
// The server's socket is the standard output. llvm/effects.h describes the last two forms.
//
// The steps take effect in order. A step is a row of the table below, a pipeline to run, or one of
// LLVM's options, which holds for the pipelines after it.
#include "compile/cache.h"
#include "compile/pass_filter.h"
#include "ml/logistic.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "llvm/effects.h"
#include "llvm/formulas.h"
#include "llvm/hints.h"
#include "llvm/isa.h"
#include "llvm/linkage.h"
#include "llvm/masks.h"
#include "llvm/pass_filter.h"
#include "llvm/plain_names.h"
#include "llvm/server.h"
#include "llvm/site_ids.h"
#include "llvm/site_profile.h"
#include "llvm/split.h"
#include "llvm/unexecuted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Module *module;
    const char *output; // the path of OUT.bc
    Buffer listing;     // printed once the module is written
} StepContext;

// Names the functions, loops and calls (llvm/site_ids.h).
static bool attach_site_ids(StepContext *context, const char *file, Error *error) {
    (void)error;
    site_ids_attach(context->module, file);
    return true;
}

static bool name_source(StepContext *context, const char *name, Error *error) {
    (void)error;
    module_name_source(context->module, name);
    return true;
}

// Moves each loop's ID into the loop's own metadata, where it lasts.
static bool attach_loop_ids(StepContext *context, const char *value, Error *error) {
    (void)value, (void)error;
    site_ids_attach_to_loops(context->module);
    return true;
}

// Warns if the module has no function with this checksum.
static bool expect_function(StepContext *context, const char *text, Error *error) {
    (void)error;
    Hash checksum;
    if (!hash_parse(text, &checksum) || !site_ids_have_function(context->module, checksum))
        fprintf(stderr, "warning: %s " STALE_DECISIONS_WORDS "\n", text);
    return true;
}

// Prints the sites (ir/site.h).
static bool list_sites(StepContext *context, const char *value, Error *error) {
    (void)value, (void)error;
    site_ids_list(context->module, 0, &context->listing);
    return true;
}

// Extracts partitions into files beside OUT.bc, and prints the sites (llvm/split.h).
static bool split(StepContext *context, const char *text, Error *error) {
    Strings words = {0};
    strings_split(&words, text, ",");
    Hash *checksums = memory_new((size_t)words.count, sizeof *checksums);
    int count = 0;
    for (int i = 0; i < words.count; i++)
        if (hash_parse(words.items[i], &checksums[count]))
            count++;
    char *folder = path_parent(context->output);
    bool done = split_module(context->module, checksums, count, folder, &context->listing, error);
    free(folder);
    free(checksums);
    strings_release(&words);
    return done;
}

static bool apply_hints(StepContext *context, const char *text, Error *error) {
    Strings hints = {0};
    strings_split(&hints, text, ",");
    bool done = hints_apply(context->module, &hints, error);
    strings_release(&hints);
    return done;
}

// Has the program count what the partition of this function does (llvm/site_profile.h).
static bool count_sites(StepContext *context, const char *checksum, Error *error) {
    return site_profile_instrument(context->module, strtoull(checksum, NULL, 16), error);
}

static bool tune_for_cpu(StepContext *context, const char *cpu, Error *error) {
    (void)error;
    hints_tune(context->module, cpu);
    return true;
}

// Runs one of the steps of llvm/isa.h. The step `check` prints the obstacle, if there is one.
static bool run_isa_step(StepContext *context, const char *step, Error *error) {
    if (text_equal(step, "check"))
        isa_find_obstacle(context->module, &context->listing);
    else if (text_equal(step, "features"))
        isa_add_features(context->module);
    else if (text_equal(step, "rename"))
        isa_rename(context->module);
    else if (text_equal(step, "dispatch"))
        isa_add_dispatch(context->module);
    else
        return error_set(error, ERROR_USAGE, "--isa=%s is not a valid step", step);
    return true;
}

static bool apply_formula_before(StepContext *context, const char *formula, Error *error) {
    return formulas_apply(context->module, formula, false, error);
}

static bool apply_formula_after(StepContext *context, const char *formula, Error *error) {
    return formulas_apply(context->module, formula, true, error);
}

static bool predicts_change(void *model, const char *pass, const float *features) {
    return logistics_chance(model, pass, features) > 0.5;
}

// Runs on each function only the passes that are predicted to change it (llvm/pass_filter.h).
static bool run_filtered_passes(StepContext *context, const char *passes, Error *error) {
    Logistics model = {.inputs = PASS_FILTER_FEATURES};
    PassFilter filter = {.wants = predicts_change, .context = &model};
    char *path = path_of_model("skim.safetensors");
    bool done = logistics_load(path, &model, error);
    if (done)
        done = pass_filter_run(context->module, passes, filter, error);
    logistics_release(&model);
    free(path);
    return done;
}

// Hides masks from the optimiser, and says so if there are any (llvm/masks.h).
static bool hide_masks(StepContext *context, const char *value, Error *error) {
    (void)value, (void)error;
    if (masks_hide(context->module))
        fputs(MASK_WORDS "\n", stderr);
    return true;
}

// Drops the profile of the functions that never ran (llvm/unexecuted.h).
static bool forget_unexecuted(StepContext *context, const char *value, Error *error) {
    (void)value, (void)error;
    unexecuted_forget_profile(context->module);
    return true;
}

static bool run_by_plain_names(StepContext *context, const char *pipeline, Error *error) {
    return plain_names_run(context->module, pipeline, error);
}

// The file has a NUL after each name.
static bool read_names(const char *path, Strings *names, Error *error) {
    Mapping packed;
    if (!file_map(path, &packed, error))
        return false;
    strings_unpack(names, packed.data, packed.size);
    mapping_release(&packed);
    return true;
}

static bool pin_constructors(StepContext *context, const char *path, Error *error) {
    Strings names = {0};
    if (!read_names(path, &names, error))
        return false;
    linkage_pin_constructors(context->module, &names);
    strings_release(&names);
    return true;
}

static bool mark_inlined(StepContext *context, const char *path, Error *error) {
    Strings names = {0};
    if (!read_names(path, &names, error))
        return false;
    linkage_mark_inlined(context->module, &names);
    strings_release(&names);
    return true;
}

static bool bind_names(StepContext *context, const char *path, Error *error) {
    Strings names = {0};
    if (!read_names(path, &names, error))
        return false;
    bool bound = linkage_bind(context->module, &names, error);
    strings_release(&names);
    return bound;
}

static bool bind_libc_early(StepContext *context, const char *value, Error *error) {
    (void)value, (void)error;
    linkage_bind_libc_early(context->module);
    return true;
}

// Says so if the module has assembly outside its functions.
static bool report_assembly(StepContext *context, const char *value, Error *error) {
    (void)value, (void)error;
    if (linkage_has_assembly(context->module))
        fputs(ASSEMBLY_WORDS "\n", stderr);
    return true;
}

// A name that ends in = is followed by a value, whose form is in the row's comment.
static const struct {
    const char *name;
    bool (*run)(StepContext *context, const char *value, Error *error);
} steps[] = {
    {"--tag=", attach_site_ids}, // FILE
    {"--source=", name_source},  // NAME
    {"--settle", attach_loop_ids},
    {"--expect=", expect_function}, // CHECKSUM
    {"--list", list_sites},
    {"--split=", split},                 // CHECKSUM,…
    {"--mark=", apply_hints},            // HINT,… (llvm/hints.h)
    {"--count-sites=", count_sites},     // CHECKSUM
    {"--tune=", tune_for_cpu},           // CPU
    {"--isa=", run_isa_step},            // check, features, rename or dispatch
    {"--before=", apply_formula_before}, // KNOB=FORMULA, before the optimiser (llvm/formulas.h)
    {"--after=", apply_formula_after},   // KNOB=FORMULA, after the optimiser
    {SKIM_STEP, run_filtered_passes},    // PLACE=PIPELINE …
    {"--masks", hide_masks},
    {"--unrun", forget_unexecuted},
    {"--plain-names=", run_by_plain_names}, // PIPELINE (llvm/plain_names.h)
    {"--constructors=", pin_constructors},  // a file of names (llvm/linkage.h)
    {"--inlined=", mark_inlined},           // a file of names
    {"--bind=", bind_names},                // a file of names
    {"--no-plt", bind_libc_early},
    {"--assembly", report_assembly},
};

static bool run_step(StepContext *context, const char *step, Error *error) {
    for (int i = 0; i < COUNT(steps); i++) {
        const char *name = steps[i].name;
        bool matches = text_ends(name, "=") ? text_starts(step, name) : text_equal(step, name);
        if (matches)
            return steps[i].run(context, step + strlen(name), error);
    }
    return module_step(context->module, step, error);
}

static bool run_steps(StepContext *context, char *const *arguments, Error *error) {
    for (; *arguments; arguments++)
        if (!run_step(context, *arguments, error))
            return false;
    if (!module_write(context->module, context->output, error))
        return false;
    if (fputs(buffer_text(&context->listing), stdout) < 0 || fflush(stdout) != 0)
        return error_system(error, "cannot print the sites");
    return true;
}

static bool transform(const char *input, const char *output, char *const *arguments, Error *error) {
    StepContext context = {.module = module_read(input, error), .output = output};
    if (!context.module)
        return false;
    bool done = run_steps(&context, arguments, error);
    buffer_release(&context.listing);
    module_free(context.module);
    return done;
}

static bool prove(ProbedProgram program, const char *table, Error *error) {
    Buffer probes = {0};
    bool done = file_read(table, SIZE_MAX, &probes, error);
    if (done)
        done =
            effects_prove(program, (Probe *)probes.data, (int)(probes.size / sizeof(Probe)), error);
    if (done)
        done = file_write(table, probes.data, probes.size, error);
    buffer_release(&probes);
    return done;
}

// Answers the probes in `table`, or lists the effects if `table` is NULL.
static bool analyse(const char *table, bool open, char *const *paths, int count) {
    Module **modules = (Module **)memory_new((size_t)count, sizeof(Module *));
    ProbedProgram program = {.modules = modules, .count = count, .open = open};
    Buffer listing = {0};
    Error error;
    bool done = true;
    for (int i = 0; done && i < count; i++) {
        modules[i] = module_read_named(paths[i], &error);
        done = modules[i] != NULL;
    }
    if (done)
        done = table ? prove(program, table, &error) : effects_list(program, &listing, &error);
    if (done)
        fputs(buffer_text(&listing), stdout);
    else
        fputs(error.message, stderr);
    for (int i = 0; i < count; i++)
        module_free(modules[i]);
    free((void *)modules);
    buffer_release(&listing);
    return done && fflush(stdout) == 0;
}

int main(int argc, char **argv) {
    if (argc > 3 && text_equal(argv[1], "--effects"))
        return !analyse(NULL, text_equal(argv[2], "open"), argv + 3, argc - 3);
    if (argc > 4 && text_equal(argv[1], "--prove"))
        return !analyse(argv[2], text_equal(argv[3], "open"), argv + 4, argc - 4);
    if (argc == 2 && text_equal(argv[1], "--serve"))
        return !serve_modules(STDOUT_FILENO);
    if (argc < 3) {
        fputs("usage: honecc-passes IN.bc OUT.bc STEP...\n", stderr);
        return 2;
    }
    Error error;
    bool done = transform(argv[1], argv[2], argv + 3, &error);
    if (!done)
        fprintf(stderr, "honecc-passes: %s\n", error.message);
    return !done;
}
