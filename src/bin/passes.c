// honecc-passes: works on bitcode, for compile/.
//
//   honecc-passes IN.bc OUT.bc STEP…
//   honecc-passes --serve      for policy/, on the socket that is its standard output
//   (llvm/server.h) honecc-passes --effects open|whole IN.bc…      for offload/ (llvm/effects.h),
//   as is honecc-passes --prove TABLE open|whole IN.bc…
//
// The steps take effect in order:
//
//   PIPELINE                   run it
//   -OPTION                    one of LLVM's, for the pipelines after it
//   --tag=FILE                 name functions, loops and calls (llvm/site_ids.h)
//   --settle                   make the loops' tags last
//   --expect=CHECKSUM          warn if there is no such function
//   --list                     print the sites (ir/site.h)
//   --split=CHECKSUM,…         cut pieces out, to beside OUT.bc, and print the sites (llvm/split.h)
//   --mark=MARK,…, --tune=CPU  see llvm/hints.h
//   --before=KNOB=FORMULA      and --after=, around the optimiser (llvm/formulas.h)
//   --skim=PLACE=PIPELINE …    run those that will matter on each function (llvm/pass_filter.h)
//   --masks                    hide masks from the optimiser, and say if there are any
//   (llvm/masks.h)
//   --unrun                    forget the profile of functions that never ran (llvm/unexecuted.h)
//   --constructors=NAMES, --inlined=NAMES, --bind=NAMES
//                              see llvm/linkage.h. NAMES is a file with a NUL after each name
//   --assembly                 say whether the module has assembly outside its functions
#include "compile/cache.h"
#include "compile/pass_filter.h"
#include "ml/logistic.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "llvm/effects.h"
#include "llvm/formulas.h"
#include "llvm/hints.h"
#include "llvm/linkage.h"
#include "llvm/masks.h"
#include "llvm/pass_filter.h"
#include "llvm/server.h"
#include "llvm/site_ids.h"
#include "llvm/split.h"
#include "llvm/unexecuted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool split(Module *module, const char *text, const char *output, Buffer *listing,
                  Error *error) {
    Strings words = {0};
    strings_split(&words, text, ",");
    Hash *checksums = memory_new((size_t)words.count, sizeof *checksums);
    int count = 0;
    for (int i = 0; i < words.count; i++)
        count += hash_parse(words.items[i], &checksums[count]);
    char *folder = path_parent(output);
    bool done = split_module(module, checksums, count, folder, listing, error);
    free(folder);
    free(checksums);
    strings_release(&words);
    return done;
}

static bool mark(Module *module, const char *text, Error *error) {
    Strings marks = {0};
    strings_split(&marks, text, ",");
    bool done = hints_apply(module, &marks, error);
    strings_release(&marks);
    return done;
}

static bool will_matter(void *model, const char *place, const float *features) {
    return logistics_chance(model, place, features) > 0.5;
}

static bool skim(Module *module, const char *passes, Error *error) {
    Logistics model = {SKIM_FEATURES};
    char *path = path_of_model("skim.safetensors");
    bool done =
        logistics_load(path, &model, error) &&
        pass_filter_run(module, passes, (PassFilter){will_matter, .context = &model}, error);
    logistics_release(&model);
    free(path);
    return done;
}

static void expect(const Module *module, const char *text) {
    Hash checksum;
    if (!hash_parse(text, &checksum) || !site_ids_have_function(module, checksum))
        fprintf(stderr, "warning: %s " STALE_DECISIONS_WORDS "\n", text);
}

static bool hold_linkage(Module *module, const char *step, const char *path, Error *error) {
    Mapping packed;
    if (!file_map(path, &packed, error))
        return false;
    Strings names = {0};
    strings_unpack(&names, packed.data, packed.size);
    bool done = true;
    if (text_starts(step, "--constructors="))
        linkage_pin_constructors(module, &names);
    else if (text_starts(step, "--inlined="))
        linkage_mark_inlined(module, &names);
    else
        done = linkage_bind(module, &names, error);
    strings_release(&names);
    mapping_release(&packed);
    return done;
}

static bool take_step(Module *module, const char *step, const char *output, Buffer *listing,
                      Error *error) {
    const char *value = step + strcspn(step, "=") + (strchr(step, '=') != NULL);
    if (text_starts(step, "--split="))
        return split(module, value, output, listing, error);
    if (text_starts(step, "--mark="))
        return mark(module, value, error);
    if (text_starts(step, SKIM_STEP))
        return skim(module, value, error);
    if (text_starts(step, "--before=") || text_starts(step, "--after="))
        return formulas_apply(module, value, text_starts(step, "--after="), error);
    if (text_among(step, LIST("--constructors=*", "--inlined=*", "--bind=*")))
        return hold_linkage(module, step, value, error);
    if (text_equal(step, "--masks"))
        fputs(masks_hide(module) ? MASK_WORDS "\n" : "", stderr);
    else if (text_equal(step, "--unrun"))
        unexecuted_forget_profile(module);
    else if (text_equal(step, "--assembly"))
        fputs(linkage_has_assembly(module) ? ASSEMBLY_WORDS "\n" : "", stderr);
    else if (text_starts(step, "--tag="))
        site_ids_attach(module, value);
    else if (text_equal(step, "--settle"))
        site_ids_attach_to_loops(module);
    else if (text_starts(step, "--expect="))
        expect(module, value);
    else if (text_equal(step, "--list"))
        site_ids_list(module, 0, listing);
    else if (text_starts(step, "--tune="))
        hints_tune(module, value);
    else
        return module_step(module, step, error);
    return true;
}

static bool prove(ProbedProgram program, const char *table, Error *error) {
    Buffer probes = {0};
    bool done =
        file_read(table, SIZE_MAX, &probes, error) &&
        effects_prove(program, (Probe *)probes.data, (int)(probes.size / sizeof(Probe)), error) &&
        file_write(table, probes.data, probes.size, error);
    buffer_release(&probes);
    return done;
}

// Without a table, it lists the deeds.
static bool analyse(const char *table, bool open, char *const *paths, int count) {
    Module **modules = (Module **)memory_new((size_t)count, sizeof(Module *));
    ProbedProgram program = {modules, count, open};
    Buffer listing = {0};
    Error error;
    bool done = true;
    for (int i = 0; done && i < count; i++)
        done = (modules[i] = module_read_named(paths[i], &error)) != NULL;
    if (done)
        done = table ? prove(program, table, &error) : effects_list(program, &listing, &error);
    fputs(done ? buffer_text(&listing) : error.message, done ? stdout : stderr);
    for (int i = 0; i < count; i++)
        module_free(modules[i]);
    free((void *)modules);
    buffer_release(&listing);
    return done && fflush(stdout) == 0;
}

int main(int argc, char **argv) {
    if (argc > 3 && text_equal(argv[1], "--deeds"))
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
    Buffer listing = {0};
    Module *module = module_read(argv[1], &error);
    bool done = module != NULL;
    for (int i = 3; done && i < argc; i++)
        done = take_step(module, argv[i], argv[2], &listing, &error);
    done = done && module_write(module, argv[2], &error);
    if (done && (fputs(buffer_text(&listing), stdout) < 0 || fflush(stdout) != 0))
        done = error_system(&error, "cannot print the sites");
    if (!done)
        fprintf(stderr, "honecc-passes: %s\n", error.message);
    buffer_release(&listing);
    module_free(module);
    return !done;
}
