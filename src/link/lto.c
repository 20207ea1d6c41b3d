#include "link/lto.h"

#include "compile/cache.h"
#include "compile/partition.h"
#include "elf/symbols.h"
#include "link/flags.h"
#include "link/gcc_partitions.h"
#include "optimise/planner.h"
#include "util/path.h"

#include <stdlib.h>

static void index_outside_names(const Resolution *resolution, Index *names) {
    EACH_INPUT (input, &resolution->inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (!input->in_lto && symbol->binding != STB_LOCAL)
                index_put(names, hash_text(0, symbol->name), 0);
    for (int i = 0; i < resolution->options.words.count; i++)
        index_put(names, hash_text(0, resolution->options.words.items[i]), 0);
}

void lto_list_visible(const Resolution *resolution, Strings *names) {
    Index outside = {0};
    index_outside_names(resolution, &outside);
    EACH_INPUT (input, &resolution->inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (input->in_lto && symbol_is_global_definition(symbol) &&
                (index_get(&outside, hash_text(0, symbol->name)) >= 0 ||
                 resolution_export(resolution, symbol->name)))
                strings_add(names, symbol->name);
    strings_sort(names);
    index_release(&outside);
}

void lto_add_target_arguments(const Resolution *resolution, Strings *arguments) {
    Strings flags = {0};
    bool first = true;
    EACH_INPUT (input, &resolution->inputs) {
        if (!input->in_lto)
            continue;
        flags_merge(&input->trailer.flags, first, &flags);
        first = false;
    }
    call_select(resolution->task->call, ROLE_OPTION, arguments);
    strings_add_all(arguments, &flags);
    strings_release(&flags);
}

static const char *kind_of_output(const Resolution *resolution) {
    if (resolution->library)
        return "-shared";
    return resolution->output.type == ET_DYN ? "-pie" : "-no-pie";
}

static void format_version_script(const Resolution *resolution, const Strings *visible,
                                  Buffer *script) {
    for (int i = 0; i < visible->count; i++) {
        if (!resolution_export(resolution, visible->items[i]))
            continue;
        if (!script->size)
            buffer_add(script, "{ global:\n");
        buffer_format(script, "\"%s\";\n", visible->items[i]);
    }
    if (!script->size)
        buffer_add(script, "{");
    buffer_add(script, " local: *; };\n");
}

// The script tells LTO that a library's exports can be interposed, and that all else is local.
static bool add_version_script(const Resolution *resolution, const ToolInvocation *task,
                               const Strings *visible, Strings *arguments, Error *error) {
    Buffer script = {0};
    format_version_script(resolution, visible, &script);
    char *path =
        cache_store(task, (Mapping){.data = script.data, .size = script.size}, ".map", error);
    buffer_release(&script);
    if (!path)
        return false;
    strings_add(arguments, "-Xlinker");
    strings_adopt(arguments, text_format("--version-script=%s", path));
    free(path);
    return true;
}

static bool add_visibility(const Resolution *resolution, const ToolInvocation *task,
                           Strings *arguments, Error *error) {
    Strings visible = {0};
    lto_list_visible(resolution, &visible);
    strings_add(arguments, "-Wl,--unresolved-symbols=ignore-all,--noinhibit-exec,-z,muldefs");
    for (int i = 0; i < visible.count; i++)
        strings_add_each(arguments, "-u", visible.items[i], NULL);
    bool added = true;
    if (resolution->library)
        added = add_version_script(resolution, task, &visible, arguments, error);
    strings_release(&visible);
    return added;
}

// Adds the arguments of the link that runs LTO, except for its output. `code_files` receives the
// files of intermediate code that this link takes.
static bool add_lto_link(const Resolution *resolution, const ToolInvocation *task,
                         Strings *arguments, Strings *code_files, Error *error) {
    invoke_arguments(task, ROLE_ANY, arguments);
    EACH_INPUT (input, &resolution->inputs) {
        if (!input->in_lto)
            continue;
        char *path = cache_store(task, input->trailer.code, ".o", error);
        if (!path)
            return false;
        strings_adopt(code_files, path);
    }
    strings_add_all(arguments, code_files);
    strings_add(arguments, "-nostdlib");
    if (task->plan->compiler_kind == COMPILER_CLANG)
        strings_add_each(arguments, "-fuse-ld=lld", "-Wl,--undefined-version", NULL);
    return add_visibility(resolution, task, arguments, error);
}

// Under lto=whole, lld only joins the bitcode, and honecc runs the passes itself.
static bool compile_whole(const Resolution *resolution, const ToolInvocation *task, Plan *plan,
                          Strings *objects, Error *error) {
    Strings arguments = {0}, code_files = {0};
    CachedStep joined = {0};
    char *interposable = cache_store_names(task, &resolution->interposable, error);
    if (!interposable)
        return false;
    bool ran = add_lto_link(resolution, task, &arguments, &code_files, error);
    if (ran && resolution->library)
        strings_adopt(&plan->arguments.profiled_steps, text_format("--bind=%s", interposable));
    // A library may leave libm or libstdc++ to its users, so its calls must stay lazy.
    if (plan->binds_libc_early && !resolution->library)
        strings_add(&plan->arguments.profiled_steps, "--no-plt");
    strings_add_each(&arguments, "-flto=full", "-Wl,--lto-emit-llvm,--lto-newpm-passes=globaldce",
                     "-o", STEP_OUTPUT, NULL);
    if (ran)
        ran = cached_run(task, &arguments, &joined, error);
    if (ran)
        ran = partitions_finish(task, joined.output, objects, error);
    cached_step_release(&joined);
    strings_release(&arguments);
    strings_release(&code_files);
    free(interposable);
    return ran;
}

// Takes ownership of `path`.
static void add_if_exists(char *path, Strings *objects) {
    if (file_exists(path))
        strings_add(objects, path);
    free(path);
}

// GCC makes one partition, so that the code does not depend on the number of cores. Its ipa-cdtor
// pass would merge the constructors in the wrong order.
static void ask_for_objects(CompilerKind compiler_kind, const char *program, Strings *arguments) {
    if (compiler_kind == COMPILER_GCC) {
        strings_add_each(arguments, "-flto-partition=one", "-frandom-seed=0", "-fdisable-ipa-cdtor",
                         "-save-temps", NULL);
    } else {
        strings_add(arguments, "-Xlinker");
        strings_adopt(arguments, text_format("--lto-obj-path=%s.lto", program));
    }
    strings_add_each(arguments, "-o", program, NULL);
}

// GCC's debug information comes in an object for each input. ThinLTO numbers its objects.
static void collect_objects(const char *program, const Strings *code_files, Strings *objects) {
    add_if_exists(text_format("%s.ltrans0.ltrans.o", program), objects);
    add_if_exists(text_format("%s.lto", program), objects);
    for (int i = 0; objects->count && i < code_files->count; i++) {
        add_if_exists(text_format("%s.debug.temp.o", code_files->items[i]), objects);
        add_if_exists(text_format("%s.lto%d", program, i + 1), objects);
    }
}

// The link that runs LTO lacks the other inputs, and may fail once LTO is done. So it counts as a
// success if it has left objects.
static bool compile_in_linker(const Resolution *resolution, const ToolInvocation *task,
                              Strings *objects, Error *error) {
    Strings arguments = {0}, code_files = {0};
    char *program = path_join(task->context->scratch, "unused");
    bool ran = add_lto_link(resolution, task, &arguments, &code_files, error);
    ask_for_objects(task->plan->compiler_kind, program, &arguments);
    if (ran)
        ran = invoke_run(task, &arguments, NULL, error);
    collect_objects(program, &code_files, objects);
    task->result->succeeded = ran && objects->count;
    strings_release(&arguments);
    strings_release(&code_files);
    free(program);
    return ran;
}

// GCC writes beside its inputs, so they cannot lie in the shared cache.
static bool compile_gcc_partitions(const Resolution *resolution, const ToolInvocation *task,
                                   Strings *objects, Error *error) {
    char *folder = path_join(task->context->scratch, "wpa");
    GccLink link = {.resolution = resolution, .task = task, .folder = folder};
    CompileContext own_context = *task->context;
    own_context.cache = folder;
    ToolInvocation own_task = *task;
    own_task.context = &own_context;
    bool ran = folder_make(folder, error);
    if (ran)
        ran = add_lto_link(resolution, &own_task, &link.arguments, &link.code_files, error);
    if (ran)
        ran = gcc_partitions_compile(&link, objects, error);
    strings_release(&link.arguments);
    strings_release(&link.code_files);
    free(folder);
    return ran;
}

// The link is planned again, since the inputs' flags may rule out some of its decisions.
bool lto_compile(const Resolution *resolution, const char *scratch, Strings *objects,
                 Error *error) {
    const ToolInvocation *outer = resolution->task;
    Strings arguments = {0};
    lto_add_target_arguments(resolution, &arguments);
    strings_add(&arguments, kind_of_output(resolution));
    call_add_quiet(outer->call, &arguments);
    CompilerCommand call;
    Plan plan;
    call_read(&arguments, &call);
    plan_link(outer->plan->recipe, outer->plan->link, &call, true, &plan);
    plan.late_counters = outer->plan->late_counters;
    exclusions_add_all(&outer->result->exclusions, &plan.withheld);
    CompileContext context = *outer->context;
    context.scratch = scratch;
    if (!plan.whole && !plan.gcc_partitions)
        context.cache = NULL;
    ToolInvocation task = {
        .call = &call, .plan = &plan, .context = &context, .result = outer->result};
    bool ran;
    if (plan.whole)
        ran = compile_whole(resolution, &task, &plan, objects, error);
    else if (plan.gcc_partitions)
        ran = compile_gcc_partitions(resolution, &task, objects, error);
    else
        ran = compile_in_linker(resolution, &task, objects, error);
    if (outer->result->succeeded)
        buffer_release(&outer->result->printed);
    plan_release(&plan);
    call_release(&call);
    return ran;
}
