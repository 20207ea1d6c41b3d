#include "compile/partition.h"

#include "compile/cache.h"
#include "compile/parallel.h"
#include "compile/passes.h"
#include "ir/site.h"
#include "toolchain/compiler.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

// These passes find what only the whole module can tell: where indirect calls go, and what a callee
// leaves alone.
#define BEFORE_SPLIT                                                                               \
    "ipsccp,globalopt,globaldce,require<profile-summary>,pgo-icall-prom,cgscc(function-attrs)"

#define PARTITION_FILE HASH_FORMAT ".bc"

#define AS_BITCODE "canonicalize-aliases,name-anon-globals"

// Well below the most that Linux allows one argument.
enum { LONGEST_STEP = 1 << 15 };

static bool run_early(const ToolInvocation *task, CachedStep *early, Error *error) {
    const Plan *plan = task->plan;
    Strings arguments = {0};
    CachedStep raw = {0};
    Pass pipeline = {0};
    invoke_front_end_arguments(task, STEP_OUTPUT, &arguments);
    bool ran = cached_run(task, &arguments, &raw, error);
    if (ran)
        ran = passes_query_pipeline(task, &(Strings){0}, &(Edits){0}, &pipeline, error);
    passes_start_arguments(task->plan, raw.output, STEP_OUTPUT, &arguments);
    strings_adopt(&arguments, text_format("--tag=%s", plan->name));
    strings_add_all(&arguments, &plan->arguments.expected);
    passes_add_early(task, &pipeline, &plan->arguments.backend, &arguments);
    strings_add_each(&arguments, "--settle", AS_BITCODE, NULL);
    ran = cached_run(task, &arguments, early, error) && ran;
    pipeline_release(&pipeline);
    cached_step_release(&raw);
    return ran;
}

// Clang writes the object, because LLVM's C API puts constructors where lld never runs them.
static bool generate(const ToolInvocation *task, const char *bitcode, const Strings *options,
                     CachedStep *object, Error *error) {
    Strings arguments = {0};
    invoke_bitcode_arguments(task, &arguments);
    for (int i = 0; i < options->count; i++)
        strings_add_each(&arguments, "-mllvm", options->items[i], NULL);
    // At a link, the code is generated as lld's own LTO would generate it.
    if (task->call->links)
        strings_add_each(&arguments,
                         call_has_option(task->call, LIST("-no-pie")) ? "-fno-pic" : "-fPIC",
                         "-ffunction-sections", "-fdata-sections", NULL);
    // Joining objects would break the table of significant addresses.
    else if (task->plan->partition_count)
        strings_add(&arguments, "-fno-addrsig");
    strings_add_each(&arguments, bitcode, "-o", STEP_OUTPUT, "-Xclang", "-disable-llvm-passes",
                     NULL);
    return cached_run(task, &arguments, object, error);
}

// A hint goes to the partitions that hold its site, and to the rest only if none does. So trying
// one never costs a compile of the rest, which may keep a cold copy of the site.
static bool is_due(const Hint *hint, Hash partition, const Sites *sites) {
    bool in_any = false, in_this = false;
    for (const Site *site = sites->items; site < sites->items + sites->count; site++) {
        if (site->checksum != hint->function || !text_equal(site->name, hint->site))
            continue;
        in_any |= site->partition != 0;
        in_this |= site->partition == partition;
    }
    return in_this && (partition || !in_any);
}

static void add_hints(const Plan *plan, const Partition *partition, const Sites *sites, Stage stage,
                      Strings *steps) {
    Buffer step = {0};
    for (const Hint *hint = plan->hints; hint < plan->hints + plan->hint_count; hint++) {
        if (hint->spec->stage == stage && is_due(hint, partition->function, sites))
            buffer_format(&step, "%s" HASH_FORMAT ":%s:%s=%s",
                          step.size ? "," : "--mark=", hint->function, hint->site, hint->spec->name,
                          hint->value);
        if (step.size > LONGEST_STEP)
            strings_adopt(steps, buffer_take(&step));
    }
    if (step.size)
        strings_adopt(steps, buffer_take(&step));
}

// Replaces the optimised module by one that writes the second profile, or that has read it. LLVM
// finds a function's counts by its name and a hash of its graph. A function that other decisions or
// an edit have changed finds none, and keeps the weights that it has from the first profile.
static bool apply_context_profile(const ToolInvocation *task, CachedStep *module, Error *error) {
    const Plan *plan = task->plan;
    bool counts_contexts = plan->late_counters == LATE_COUNTERS_CONTEXTS;
    if (!counts_contexts && !plan->context_profile)
        return true;
    Strings arguments = {0};
    passes_start_arguments(task->plan, module->output, STEP_OUTPUT, &arguments);
    strings_add(&arguments, "-disable-vp");
    if (counts_contexts) {
        strings_add(&arguments, "--plain-names=pgo-instr-gen,instrprof");
    } else {
        strings_adopt(&arguments,
                      text_format("-pgo-test-profile-file=%s", plan->context_profile->path));
        strings_add_each(&arguments, "-no-pgo-warn-mismatch", "--plain-names=pgo-instr-use", NULL);
    }
    cached_step_release(module);
    return cached_run(task, &arguments, module, error);
}

// Replaces the optimised module of a function's partition by one that counts what its sites do.
static bool add_site_counters(const ToolInvocation *task, Hash partition, CachedStep *module,
                              Error *error) {
    if (task->plan->late_counters != LATE_COUNTERS_SITES || !partition)
        return true;
    Strings arguments = {0};
    passes_start_arguments(task->plan, module->output, STEP_OUTPUT, &arguments);
    strings_adopt(&arguments, text_format("--count-sites=" HASH_FORMAT, partition));
    cached_step_release(module);
    return cached_run(task, &arguments, module, error);
}

static bool add_site_runtime(const ToolInvocation *task, Strings *objects, Error *error) {
    Strings arguments = {0};
    CachedStep object;
    strings_add_each(&arguments, CLANG, "-O2", "-fPIC", "-fvisibility=hidden", "-c", "-o",
                     STEP_OUTPUT, NULL);
    strings_adopt(&arguments, path_of_helper("site_counts.c"));
    bool ran = cached_run(task, &arguments, &object, error);
    strings_add(objects, object.output);
    cached_step_release(&object);
    return ran;
}

// One compile of a partition's bitcode.
typedef struct {
    const Partition *decisions;
    const Sites *sites;                 // those that get hints
    const char *first_step, *last_step; // of honecc-passes; each may be NULL
} Version;

static bool compile_version(const ToolInvocation *task, const char *bitcode, Version version,
                            Strings *objects, Error *error) {
    const Partition *partition = version.decisions;
    Strings arguments = {0};
    CachedStep optimised = {0}, object = {0};
    Pass pipeline = {0};
    bool ran =
        passes_query_pipeline(task, &partition->optimiser, &partition->edits, &pipeline, error);
    passes_start_arguments(task->plan, bitcode, STEP_OUTPUT, &arguments);
    if (version.first_step)
        strings_add(&arguments, version.first_step);
    if (partition->cpu)
        strings_adopt(&arguments, text_format("--tune=%s", partition->cpu));
    add_hints(task->plan, partition, version.sites, STAGE_MARK, &arguments);
    passes_add_late(task, &pipeline, &partition->optimiser, &partition->edits, &arguments);
    add_hints(task->plan, partition, version.sites, STAGE_LAST_MARK, &arguments);
    if (version.last_step)
        strings_add(&arguments, version.last_step);
    ran = cached_run(task, &arguments, &optimised, error) && ran;
    ran = apply_context_profile(task, &optimised, error) && ran;
    ran = add_site_counters(task, partition->function, &optimised, error) && ran;
    ran = generate(task, optimised.output, &partition->generator, &object, error) && ran;
    strings_add(objects, object.output);
    pipeline_release(&pipeline);
    cached_step_release(&optimised);
    cached_step_release(&object);
    return ran;
}

static bool check_avx2(const ToolInvocation *task, const char *bitcode, bool *is_safe,
                       Error *error) {
    Strings arguments = {0};
    CachedStep check;
    passes_start_arguments(task->plan, bitcode, "/dev/null", &arguments);
    strings_add(&arguments, "--isa=check");
    bool ran = cached_run(task, &arguments, &check, error);
    *is_safe = !check.printed.size;
    if (!*is_safe)
        exclusions_add(&task->result->exclusions, task->plan->name, KNOB_ISA,
                       buffer_text(&check.printed));
    cached_step_release(&check);
    return ran;
}

// A function's own decisions were measured only on its AVX2 version. So the portable version gets
// those of the rest of the module.
static bool finish_partition(const ToolInvocation *task, const Partition *partition,
                             const char *bitcode, const Sites *sites, Strings *objects,
                             Error *error) {
    bool has_two = partition->has_avx2_version;
    if (has_two && !check_avx2(task, bitcode, &has_two, error))
        return false;
    if (!has_two)
        return compile_version(task, bitcode, (Version){.decisions = partition, .sites = sites},
                               objects, error);
    Version avx2 = {.decisions = partition,
                    .sites = sites,
                    .first_step = "--isa=features",
                    .last_step = "--isa=rename"};
    Version portable = {.decisions = &task->plan->partitions[0],
                        .sites = &(Sites){0},
                        .last_step = "--isa=dispatch"};
    if (!compile_version(task, bitcode, portable, objects, error))
        return false;
    return compile_version(task, bitcode, avx2, objects, error);
}

static bool split(const ToolInvocation *task, const char *bitcode, CachedStep *rest, Error *error) {
    const Plan *plan = task->plan;
    Strings arguments = {0};
    passes_start_arguments(task->plan, bitcode, STEP_OUTPUT, &arguments);
    if (task->call->links)
        strings_add_all(&arguments, &plan->arguments.profiled_steps);
    // Linking has made functions local that the profile knows by their plain names.
    strings_add_each(&arguments, task->call->links ? "-icp-lto" : "", PLAIN_NAMES, BEFORE_SPLIT,
                     NULL);
    Buffer step = {0};
    buffer_add(&step, "--split=");
    for (int i = 1; i < plan->partition_count; i++)
        buffer_format(&step, HASH_FORMAT ",", plan->partitions[i].function);
    strings_adopt(&arguments, buffer_take(&step));
    return cached_run(task, &arguments, rest, error);
}

// The module as it has been split. The rest, which no function has for its own, is partition 0.
typedef struct {
    CachedStep rest;
    Sites sites;
} SplitModule;

static bool finish_by_index(const ToolInvocation *task, const void *context, int index,
                            Strings *objects, Error *error) {
    const SplitModule *module = context;
    const Partition *partition = &task->plan->partitions[index];
    char *path = index ? text_format("%s/" PARTITION_FILE, module->rest.folder, partition->function)
                       : text_copy(module->rest.output);
    bool ran = true;
    if (file_exists(path))
        ran = finish_partition(task, partition, path, &module->sites, objects, error);
    for (int i = 0; partition->function && i < objects->count; i++)
        partition_code_add(&task->result->partition_code, partition->function,
                           hash_file(objects->items[i]));
    free(path);
    return ran;
}

// In the program the rest comes first, where no other partition can move it.
bool partitions_finish(const ToolInvocation *task, const char *bitcode, Strings *objects,
                       Error *error) {
    const Plan *plan = task->plan;
    SplitModule module = {0};
    bool ran = split(task, bitcode, &module.rest, error);
    if (plan->hint_count)
        sites_parse(buffer_text(&module.rest.printed), &module.sites);
    if (task->context->listing)
        buffer_add(task->context->listing, buffer_text(&module.rest.printed));
    task->result->succeeded &= !task->context->lists_only;
    if (ran)
        ran =
            parallel_compile(task, plan->partition_count, finish_by_index, &module, objects, error);
    if (ran && plan->late_counters == LATE_COUNTERS_SITES)
        ran = add_site_runtime(task, objects, error);
    sites_release(&module.sites);
    cached_step_release(&module.rest);
    return ran;
}

char *partitions_find(const char *cache, Hash function) {
    Strings steps = {0};
    char *path = NULL;
    folder_list(cache, &steps);
    for (int i = 0; !path && i < steps.count; i++) {
        path = text_format("%s/%s/" PARTITION_FILE, cache, steps.items[i], function);
        if (!file_exists(path)) {
            free(path);
            path = NULL;
        }
    }
    strings_release(&steps);
    return path;
}

static bool join_objects(const ToolInvocation *task, const Strings *objects, Error *error) {
    Strings arguments = {0};
    strings_add_each(&arguments, "ld.lld-" HONECC_LLVM_VERSION, "-r", "-o", task->call->output,
                     NULL);
    strings_add_all(&arguments, objects);
    return invoke_run(task, &arguments, NULL, error);
}

bool partitions_compile(const ToolInvocation *task, Error *error) {
    const Plan *plan = task->plan;
    CachedStep early;
    Strings objects = {0};
    bool ran = run_early(task, &early, error);
    if (ran && plan->whole) {
        ran = invoke_deliver(task, early.output, error);
    } else if (ran) {
        ran = partitions_finish(task, early.output, &objects, error);
        if (ran)
            ran = join_objects(task, &objects, error);
    }
    strings_release(&objects);
    cached_step_release(&early);
    return ran;
}
