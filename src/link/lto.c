#include "link/lto.h"

#include "compile/cache.h"
#include "compile/partition.h"
#include "elf/symbols.h"
#include "link/flags.h"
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
        if (input->in_lto)
            flags_merge(&input->trailer.flags, first, &flags);
        first = first && !input->in_lto;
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

// A library's exports can be interposed, and all else in it is local.
static bool add_version_script(const Resolution *resolution, const ToolInvocation *task,
                               const Strings *visible, Strings *arguments, Error *error) {
    Buffer script = {0};
    for (int i = 0; i < visible->count; i++)
        if (resolution_export(resolution, visible->items[i]))
            buffer_format(&script, "%s\"%s\";\n", script.size ? "" : "{ global:\n",
                          visible->items[i]);
    buffer_format(&script, "%s local: *; };\n", script.size ? "" : "{");
    char *path = cache_store(task, (Mapping){script.data, script.size}, ".map", error);
    if (path) {
        strings_add(arguments, "-Xlinker");
        strings_adopt(arguments, text_format("--version-script=%s", path));
    }
    free(path);
    buffer_release(&script);
    return path != NULL;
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

// The arguments of the link that runs LTO, but for its output. `codes` gets the files that it
// takes.
static bool add_link(const Resolution *resolution, const ToolInvocation *task, Strings *arguments,
                     Strings *codes, Error *error) {
    invoke_arguments(task, ROLE_ANY, arguments);
    EACH_INPUT (input, &resolution->inputs) {
        char *path = input->in_lto ? cache_store(task, input->trailer.code, ".o", error) : NULL;
        if (input->in_lto && !path)
            return false;
        if (path)
            strings_adopt(codes, path);
    }
    strings_add_all(arguments, codes);
    strings_add(arguments, "-nostdlib");
    if (task->plan->compiler_kind == COMPILER_CLANG)
        strings_add_each(arguments, "-fuse-ld=lld", "-Wl,--undefined-version", NULL);
    return add_visibility(resolution, task, arguments, error);
}

static bool compile_whole(const Resolution *resolution, const ToolInvocation *task, Plan *plan,
                          Strings *objects, Error *error) {
    Strings arguments = {0}, codes = {0};
    CachedStep joined = {0};
    char *interposable = cache_store_names(task, &resolution->interposable, error);
    bool ran = interposable != NULL;
    if (ran)
        ran = add_link(resolution, task, &arguments, &codes, error);
    if (ran && resolution->library)
        strings_adopt(&plan->arguments.profiled_steps, text_format("--bind=%s", interposable));
    strings_add_each(&arguments, "-flto=full", "-Wl,--lto-emit-llvm,--lto-newpm-passes=globaldce",
                     "-o", STEP_OUTPUT, NULL);
    if (ran)
        ran = cached_run(task, &arguments, &joined, error);
    if (ran)
        ran = partitions_finish(task, joined.output, objects, error);
    cached_step_release(&joined);
    strings_release(&arguments);
    strings_release(&codes);
    free(interposable);
    return ran;
}

static void add_if_there(char *path, Strings *objects) {
    if (file_exists(path))
        strings_add(objects, path);
    free(path);
}

// GCC makes one partition, so that the code does not depend on how many cores there are to make it.
// It would merge the constructors in the wrong order.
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
static void collect_objects(const char *program, const Strings *codes, Strings *objects) {
    add_if_there(text_format("%s.ltrans0.ltrans.o", program), objects);
    add_if_there(text_format("%s.lto", program), objects);
    for (int i = 0; objects->count && i < codes->count; i++) {
        add_if_there(text_format("%s.debug.temp.o", codes->items[i]), objects);
        add_if_there(text_format("%s.lto%d", program, i + 1), objects);
    }
}

// That link lacks the other inputs, and may well fail once LTO is done.
static bool compile_in_linker(const Resolution *resolution, const ToolInvocation *task,
                              Strings *objects, Error *error) {
    Strings arguments = {0}, codes = {0};
    char *program = path_join(task->context->scratch, "unused");
    bool ran = add_link(resolution, task, &arguments, &codes, error);
    ask_for_objects(task->plan->compiler_kind, program, &arguments);
    if (ran)
        ran = invoke_run(task, &arguments, NULL, error);
    collect_objects(program, &codes, objects);
    task->result->succeeded = ran && objects->count;
    strings_release(&arguments);
    strings_release(&codes);
    free(program);
    return ran;
}

// The plan is made anew, since the inputs' flags may bar some of its decisions.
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
    exclusions_add_all(&outer->result->exclusions, &plan.withheld);
    CompileContext place = *outer->context;
    place.scratch = scratch;
    place.cache = plan.whole ? place.cache : NULL;
    ToolInvocation task = {
        .call = &call, .plan = &plan, .context = &place, .result = outer->result};
    bool ran = plan.whole ? compile_whole(resolution, &task, &plan, objects, error)
                          : compile_in_linker(resolution, &task, objects, error);
    if (outer->result->succeeded)
        buffer_release(&outer->result->printed);
    plan_release(&plan);
    call_release(&call);
    return ran;
}
