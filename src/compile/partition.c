#include "compile/partition.h"

#include "ir/site.h"
#include "util/file.h"
#include "util/path.h"

#include "compile/cache.h"

#include <stdlib.h>

// What only the whole module can tell: where indirect calls go, and what a callee leaves alone.
#define BEFORE_SPLIT                                                                               \
    "ipsccp,globalopt,globaldce,require<profile-summary>,pgo-icall-prom,cgscc(function-attrs)"

#define PIECE_FILE HASH_FORMAT ".bc"

#define AS_BITCODE "canonicalize-aliases,name-anon-globals"

// Well below the most that Linux allows one argument.
enum { LONGEST_STEP = 1 << 15 };

static bool run_early(const ToolInvocation *task, CachedStep *early, Error *error) {
    const Plan *plan = task->plan;
    Strings arguments = {0};
    CachedStep raw = {0};
    Pass pipeline = {0};
    task_front_end_arguments(task, STAGE_OUTPUT, &arguments);
    bool ran = cached_run(task, &arguments, &raw, error) &&
               task_pipeline(task, &(Strings){0}, &(Edits){0}, &pipeline, error);
    task_passes_arguments(raw.output, STAGE_OUTPUT, &arguments);
    strings_adopt(&arguments, text_format("--tag=%s", plan->name));
    strings_add_all(&arguments, &plan->expected);
    task_add_early(task, &pipeline, &plan->hidden, &arguments);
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
    task_bitcode_arguments(task, &arguments);
    for (int i = 0; i < options->count; i++)
        strings_add_each(&arguments, "-mllvm", options->items[i], NULL);
    // As lld's own LTO would have it.
    if (task->call->links)
        strings_add_each(&arguments,
                         call_has_option(task->call, LIST("-no-pie")) ? "-fno-pic" : "-fPIC",
                         "-ffunction-sections", "-fdata-sections", NULL);
    // Joining objects would leave this table broken.
    else if (task->plan->piece_count)
        strings_add(&arguments, "-fno-addrsig");
    strings_add_each(&arguments, bitcode, "-o", STAGE_OUTPUT, "-Xclang", "-disable-llvm-passes",
                     NULL);
    return cached_run(task, &arguments, object, error);
}

// A mark goes to the pieces that hold its site, and to the rest only if none does. So trying one
// never costs a compile of the rest, which may keep a cold copy of the site.
static bool is_due(const Hint *mark, Hash piece, const Sites *sites) {
    bool in_any = false, in_this = false;
    for (const Site *site = sites->items; site < sites->items + sites->count; site++) {
        if (site->checksum != mark->function || !text_equal(site->name, mark->site))
            continue;
        in_any |= site->piece != 0;
        in_this |= site->piece == piece;
    }
    return in_this && (piece || !in_any);
}

static void add_marks(const Plan *plan, const Partition *piece, const Sites *sites, Stage stage,
                      Strings *steps) {
    Buffer step = {0};
    for (const Hint *mark = plan->marks; mark < plan->marks + plan->mark_count; mark++) {
        if (mark->spec->stage == stage && is_due(mark, piece->function, sites))
            buffer_format(&step, "%s" HASH_FORMAT ":%s:%s=%s",
                          step.size ? "," : "--mark=", mark->function, mark->site, mark->spec->name,
                          mark->value);
        if (step.size > LONGEST_STEP)
            strings_adopt(steps, buffer_take(&step));
    }
    if (step.size)
        strings_adopt(steps, buffer_take(&step));
}

static bool finish_piece(const ToolInvocation *task, const Partition *piece, const char *bitcode,
                         const Sites *sites, Strings *objects, Error *error) {
    Strings arguments = {0};
    CachedStep optimised = {0}, object = {0};
    Pass pipeline = {0};
    bool ran = task_pipeline(task, &piece->optimiser, &piece->edits, &pipeline, error);
    task_passes_arguments(bitcode, STAGE_OUTPUT, &arguments);
    if (piece->cpu)
        strings_adopt(&arguments, text_format("--tune=%s", piece->cpu));
    add_marks(task->plan, piece, sites, STAGE_MARK, &arguments);
    task_add_late(task, &pipeline, &piece->optimiser, &piece->edits, &arguments);
    add_marks(task->plan, piece, sites, STAGE_LAST_MARK, &arguments);
    ran = cached_run(task, &arguments, &optimised, error) && ran;
    ran = generate(task, optimised.output, &piece->generator, &object, error) && ran;
    strings_add(objects, object.output);
    pipeline_release(&pipeline);
    cached_step_release(&optimised);
    cached_step_release(&object);
    return ran;
}

static bool split(const ToolInvocation *task, const char *bitcode, CachedStep *rest, Error *error) {
    const Plan *plan = task->plan;
    Strings arguments = {0};
    task_passes_arguments(bitcode, STAGE_OUTPUT, &arguments);
    if (task->call->links)
        strings_add_all(&arguments, &plan->profiled_steps);
    // Linking has made functions local that the profile knows by their plain names.
    strings_add_each(&arguments, task->call->links ? "-icp-lto" : "", PLAIN_NAMES, BEFORE_SPLIT,
                     NULL);
    Buffer step = {0};
    buffer_add(&step, "--split=");
    for (int i = 1; i < plan->piece_count; i++)
        buffer_format(&step, HASH_FORMAT ",", plan->pieces[i].function);
    strings_adopt(&arguments, buffer_take(&step));
    return cached_run(task, &arguments, rest, error);
}

bool partitions_finish(const ToolInvocation *task, const char *bitcode, Strings *objects,
                       Error *error) {
    const Plan *plan = task->plan;
    CachedStep rest;
    Sites sites = {0};
    bool ran = split(task, bitcode, &rest, error);
    if (plan->mark_count)
        sites_parse(buffer_text(&rest.printed), &sites);
    if (task->place->listing)
        buffer_add(task->place->listing, buffer_text(&rest.printed));
    task->applied->succeeded &= !task->place->lists_only;
    // The pieces come first, while another worker may be busy with the rest.
    for (int i = plan->piece_count - 1; ran && i >= 0; i--) {
        char *path = i ? text_format("%s/" PIECE_FILE, rest.folder, plan->pieces[i].function)
                       : text_copy(rest.output);
        if (file_exists(path))
            ran = finish_piece(task, &plan->pieces[i], path, &sites, objects, error);
        free(path);
    }
    sites_release(&sites);
    cached_step_release(&rest);
    // In the program the rest comes first, where no piece can move it.
    for (int i = 0, k = objects->count - 1; i < k; i++, k--) {
        char *object = objects->items[i];
        objects->items[i] = objects->items[k];
        objects->items[k] = object;
    }
    return ran;
}

char *partitions_find(const char *cache, Hash function) {
    Strings stages = {0};
    char *path = NULL;
    folder_list(cache, &stages);
    for (int i = 0; !path && i < stages.count; i++) {
        path = text_format("%s/%s/" PIECE_FILE, cache, stages.items[i], function);
        if (!file_exists(path)) {
            free(path);
            path = NULL;
        }
    }
    strings_release(&stages);
    return path;
}

static bool join_objects(const ToolInvocation *task, const Strings *objects, Error *error) {
    Strings arguments = {0};
    strings_add_each(&arguments, "ld.lld-" HONECC_LLVM_VERSION, "-r", "-o", task->call->output,
                     NULL);
    strings_add_all(&arguments, objects);
    return task_run(task, &arguments, NULL, error);
}

bool partitions_compile(const ToolInvocation *task, Error *error) {
    const Plan *plan = task->plan;
    CachedStep early;
    Strings objects = {0};
    bool ran = run_early(task, &early, error);
    if (ran && !plan->whole)
        ran = partitions_finish(task, early.output, &objects, error) &&
              join_objects(task, &objects, error);
    else if (ran)
        ran = task_deliver(task, early.output, error);
    strings_release(&objects);
    cached_step_release(&early);
    return ran;
}
