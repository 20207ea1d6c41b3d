#include "link/gcc_partitions.h"

#include "compile/cache.h"
#include "compile/parallel.h"
#include "elf/function.h"
#include "elf/patch.h"
#include "util/memory.h"
#include "util/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CACHE_LINE = 64, MAKEFILE_LIMIT = 1 << 30 };

// The name under which GCC's makefile is kept. Its presence shows that the analysis is whole.
#define MAKEFILE_NAME "partitions"

typedef struct {
    const Function **functions; // for each of the plan's hints; NULL if it does not apply
    char *analysis;             // the folder with the results of the analysis
    Strings files;              // of the partitions, in that folder
    Strings command;            // compiles a partition, but for its input and its output
} Partitions;

static const Function *function_of(const Recipe *recipe, const Hint *hint) {
    for (int i = 0; i < recipe->function_count; i++)
        if (recipe->functions[i].checksum == hint->function)
            return &recipe->functions[i];
    return NULL;
}

// Whether LTO takes the function as it was tuned. The user's own object tells.
static bool is_unchanged(const GccLink *link, const Function *function) {
    bool has_source = false;
    EACH_INPUT (input, &link->resolution->inputs) {
        if (!input->in_lto || !text_equal(input->trailer.source, function->file))
            continue;
        if (function_checksum(&input->image, function->symbol) == function->checksum)
            return true;
        has_source = true;
    }
    link->task->result->stale_decisions |= has_source;
    return false;
}

static void find_functions(const GccLink *link, Partitions *partitions) {
    const Plan *plan = link->task->plan;
    partitions->functions =
        (const Function **)memory_new((size_t)plan->hint_count, sizeof(Function *));
    for (int i = 0; i < plan->hint_count; i++) {
        const Function *function = function_of(plan->recipe, &plan->hints[i]);
        if (function && is_unchanged(link, function))
            partitions->functions[i] = function;
    }
}

// The files in the link's folder are named by their content, and the folder itself does not matter.
static Hash hash_link(const GccLink *link) {
    Hash hash = hash_text(0, link->task->context->how.folder);
    for (int i = 0; i < link->arguments.count; i++) {
        const char *argument = link->arguments.items[i];
        hash = hash_text(hash, strstr(argument, link->folder) ? path_base(argument) : argument);
    }
    return hash;
}

// With any number of jobs GCC writes a makefile, and -save-temps keeps it. A seed of 0 would stand
// for a random one. GCC's ipa-cdtor pass would merge the constructors in the wrong order.
static bool run_wpa(const GccLink *link, Error *error) {
    CompileContext context = *link->task->context;
    Strings environment = {0}, arguments = {0};
    const Strings *given = context.how.environment;
    for (int i = 0; given && i < given->count; i++)
        if (!text_among(given->items[i], LIST("MAKE=*", "TMPDIR=*")))
            strings_add(&environment, given->items[i]);
    strings_add(&environment, "MAKE=true");
    strings_adopt(&environment, text_format("TMPDIR=%s", link->folder));
    context.how.environment = &environment;
    ToolInvocation task = *link->task;
    task.context = &context;
    strings_add_all(&arguments, &link->arguments);
    strings_add_each(&arguments, "-flto=2", "-save-temps", "-frandom-seed=1", "-fdisable-ipa-cdtor",
                     "-o", NULL);
    strings_adopt(&arguments, path_join(link->folder, "program"));
    bool ran = invoke_run(&task, &arguments, NULL, error);
    strings_release(&environment);
    return ran;
}

// Returns whether there is a makefile.
static bool rename_makefile(const char *folder) {
    Strings names = {0};
    folder_list(folder, &names);
    char *kept = path_join(folder, MAKEFILE_NAME);
    bool found = false;
    for (int i = 0; !found && i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        found = text_ends(path, ".mk") && rename(path, kept) == 0;
        free(path);
    }
    free(kept);
    strings_release(&names);
    return found;
}

// The link always fails, for lack of the partitions' objects. Another worker may have finished the
// same analysis meanwhile, and its folder then stays.
static bool analyse(const GccLink *link, const char *analysis, Error *error) {
    if (folder_exists(analysis))
        return true;
    if (!run_wpa(link, error))
        return false;
    link->task->result->succeeded = rename_makefile(link->folder);
    if (!link->task->result->succeeded)
        return true;
    buffer_release(&link->task->result->printed);
    if (rename(link->folder, analysis) != 0 && !folder_exists(analysis))
        return error_system(error, "cannot write %s", analysis);
    return true;
}

// Adds the words of a command of the makefile, as in `@gcc  '-xlto' '-c'`.
static void split_command(const char *line, Strings *words) {
    size_t length = strcspn(line, "'");
    const char *at = line + length;
    while (length && line[length - 1] == ' ')
        length--;
    strings_adopt(words, text_slice(line, length));
    while (*at == '\'') {
        const char *next = strstr(at + 1, "' '");
        const char *end = next ? next : strrchr(at, '\'');
        if (end == at)
            return;
        strings_adopt(words, text_slice(at + 1, (size_t)(end - at - 1)));
        at = next ? next + strlen("' ") : "";
    }
}

// Leaves out the paths, which would keep the cache from finding a partition again. With its flags
// in the debug information, an object would differ even where a decision has changed nothing.
static void select_command(const Strings *words, Strings *command) {
    for (int i = 0; i < words->count - 1; i++) {
        if (text_among(words->items[i], LIST("-o", "-u", "-dumpdir", "-dumpbase")))
            i++;
        else if (!text_equal(words->items[i], "-save-temps"))
            strings_add(command, words->items[i]);
    }
    strings_add(command, "-gno-record-gcc-switches");
}

// The commands differ only in their paths, and the last word of each is its partition.
static bool read_makefile(Partitions *partitions, Error *error) {
    Strings *files = &partitions->files;
    char *path = path_join(partitions->analysis, MAKEFILE_NAME);
    Buffer text = {0};
    Strings lines = {0};
    bool read = file_read(path, MAKEFILE_LIMIT, &text, error);
    strings_split(&lines, buffer_text(&text), "\n");
    for (int i = 0; i < lines.count; i++) {
        if (!text_starts(lines.items[i], "\t@") || !strstr(lines.items[i], "'-fltrans'"))
            continue;
        Strings words = {0};
        split_command(lines.items[i] + strlen("\t@"), &words);
        if (!files->count)
            select_command(&words, &partitions->command);
        strings_adopt(files,
                      path_join(partitions->analysis, path_base(words.items[words.count - 1])));
        strings_release(&words);
    }
    strings_release(&lines);
    buffer_release(&text);
    free(path);
    return read;
}

// A flag for one source often leaves most partitions as they were, but for a section that records
// the link's own paths. Returns a path that depends on all else, or NULL. The caller frees it.
static char *name_by_content(const ToolInvocation *task, const char *file, Error *error) {
    Image image;
    Hash hash = 0;
    image_open(file, &image);
    EACH_SECTION (section, &image) {
        Mapping content = image_content(&image, section);
        if (!text_equal(section->name, ".gnu.lto_.opts"))
            hash = hash_bytes(hash_text(hash, section->name), content.data, content.size);
    }
    image_release(&image);
    char *path = text_format("%s/" HASH_FORMAT ".ltrans", cache_folder(task), hash);
    if (link(file, path) == 0 || errno == EEXIST || file_copy(file, path, error))
        return path;
    free(path);
    return NULL;
}

static bool run_ltrans(const ToolInvocation *task, const Partitions *partitions, const char *input,
                       const Strings *switches, CachedStep *step, Error *error) {
    Strings arguments = {0};
    strings_add_all(&arguments, &partitions->command);
    strings_add_all(&arguments, switches);
    strings_add_each(&arguments, "-o", STEP_OUTPUT, input, NULL);
    return cached_run(task, &arguments, step, error);
}

static void add_switch(const Hint *hint, const char *symbol, Strings *switches) {
    const char *verb = text_equal(hint->value, "on") ? "enable" : "disable";
    strings_adopt(switches, text_format("-f%s-%s=%s", verb, hint->spec->name, symbol));
    if (hint->spec->twin)
        strings_adopt(switches, text_format("-f%s-%s=%s", verb, hint->spec->twin, symbol));
}

// GCC knows a function by its exact symbol, and LTO gives suffixes to clones and to some statics.
static void list_switches(const Plan *plan, const Partitions *partitions, const char *object,
                          Strings *switches) {
    Image image;
    image_open(object, &image);
    image_read_symbols(&image);
    for (int i = 0; i < plan->hint_count; i++) {
        const Function *function = partitions->functions[i];
        EACH_SYMBOL (symbol, &image)
            if (function && function_owns_symbol(function->symbol, symbol))
                add_switch(&plan->hints[i], symbol->name, switches);
    }
    image_release(&image);
}

// On cache lines of its own, a partition keeps its speed when another one changes its size.
static bool add_aligned(const ToolInvocation *task, int index, const char *object, Strings *objects,
                        Error *error) {
    Image image;
    Buffer bytes = {0};
    image_open(object, &image);
    buffer_append(&bytes, image.file.data, image.file.size);
    EACH_SECTION (section, &image)
        if (section->size && text_among(section->name, LIST(".text", ".text.hot")))
            patch_align_section(&image, section, CACHE_LINE, &bytes);
    char *path = text_format("%s/partition-%d.o", task->context->scratch, index);
    bool written = file_write(path, bytes.data, bytes.size, error);
    strings_adopt(objects, path);
    buffer_release(&bytes);
    image_release(&image);
    return written;
}

// Only a partition's object tells which functions it holds, so it is first compiled without any
// decision.
static bool compile_partition(const ToolInvocation *task, const void *context, int index,
                              Strings *objects, Error *error) {
    const Partitions *partitions = context;
    char *input = name_by_content(task, partitions->files.items[index], error);
    if (!input)
        return false;
    Strings switches = {0};
    CachedStep step;
    bool ran = run_ltrans(task, partitions, input, &switches, &step, error);
    list_switches(task->plan, partitions, step.output, &switches);
    if (ran && switches.count) {
        cached_step_release(&step);
        ran = run_ltrans(task, partitions, input, &switches, &step, error);
    }
    if (ran && task->result->succeeded)
        ran = add_aligned(task, index, step.output, objects, error);
    cached_step_release(&step);
    strings_release(&switches);
    free(input);
    return ran;
}

// The debug information comes in an object for each input.
static void add_debug_objects(const GccLink *link, const char *analysis, Strings *objects) {
    for (int i = 0; i < link->code_files.count; i++) {
        char *path =
            text_format("%s/%s.debug.temp.o", analysis, path_base(link->code_files.items[i]));
        if (file_exists(path))
            strings_add(objects, path);
        free(path);
    }
}

bool gcc_partitions_compile(const GccLink *link, Strings *objects, Error *error) {
    const ToolInvocation *task = link->task;
    Partitions partitions = {
        .analysis = text_format("%s/" HASH_FORMAT ".wpa", cache_folder(task), hash_link(link))};
    find_functions(link, &partitions);
    bool ran = analyse(link, partitions.analysis, error);
    if (ran && task->result->succeeded)
        ran = read_makefile(&partitions, error);
    task->result->succeeded &= partitions.files.count > 0;
    if (ran)
        ran = parallel_compile(task, partitions.files.count, compile_partition, &partitions,
                               objects, error);
    add_debug_objects(link, partitions.analysis, objects);
    strings_release(&partitions.files);
    strings_release(&partitions.command);
    free(partitions.analysis);
    free((void *)partitions.functions);
    return ran;
}
