#include "project/edits.h"

#include "build/replay_step.h"
#include "process/threads.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { BUILD_FILE_LIMIT = 64 << 20 };

static const char *const build_files[] = {
    "Makefile",       "makefile",    "GNUmakefile", "Makefile.am", "Makefile.in", "build.ninja",
    "CMakeLists.txt", "meson.build", "configure",   "SConstruct",  NULL};

static bool list_sources_of(Builder *builder, const Node *node, int worker, Error *error) {
    char *folder = text_format("%s/listing-%d", builder->baseline->project->scratch, worker);
    char *output = path_join(folder, "preprocessed"), *listing = path_join(folder, "sources");
    Plan plan = {.compiler_kind = node->call.compiler_kind};
    CompileResult applied;
    strings_add(&plan.arguments.flags, "-E");
    StepReplay rerun = {
        .node = node, .plan = &plan, .folder = folder, .output = output, .listing = listing};
    bool ran = replay_step(&rerun, &applied, error);
    pthread_mutex_lock(&builder->lock);
    sources_add_listed(&builder->replay.sources, &node->step, listing);
    pthread_mutex_unlock(&builder->lock);
    compile_result_release(&applied);
    plan_release(&plan);
    free(listing);
    free(output);
    free(folder);
    return ran;
}

static bool list_share(void *context, int worker, Error *error) {
    Builder *builder = context;
    const Recording *recording = &builder->baseline->recording;
    for (int i = worker; i < recording->count; i += builder->baseline->request->jobs) {
        const Node *node = &recording->nodes[i];
        if (node->live && node->call.source && !list_sources_of(builder, node, worker, error))
            return false;
    }
    return true;
}

// Any word may name a script, or a library that is checked in.
static void add_named(const char *command, const char *folder, Sources *sources) {
    Strings words = {0};
    strings_split(&words, command, " \t\n;&|<>'\"=,");
    for (int i = 0; i < words.count; i++)
        sources_add_other(sources, folder,
                          words.items[i] + (text_starts(words.items[i], "-T") ? 2 : 0));
    strings_release(&words);
}

static void add_included(const char *folder, const char *makefile, Sources *sources) {
    char *path = path_join(folder, makefile);
    Buffer text = {0};
    Strings lines = {0};
    file_read(path, BUILD_FILE_LIMIT, &text, &(Error){0});
    strings_split(&lines, buffer_text(&text), "\r\n");
    for (int i = 0; i < lines.count; i++)
        if (text_among(lines.items[i], LIST("include *", "-include *", "sinclude *")))
            add_named(lines.items[i], folder, sources);
    strings_release(&lines);
    buffer_release(&text);
    free(path);
}

static void add_build_files(const char *folder, Sources *sources) {
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        if (!text_among(names.items[i], build_files) &&
            !text_among(path_extension(names.items[i]), LIST(".mk", ".mak", ".make")))
            continue;
        sources_add_other(sources, folder, names.items[i]);
        add_included(folder, names.items[i], sources);
    }
    strings_release(&names);
}

static void add_others(const Baseline *baseline, Sources *sources) {
    const Recording *recording = &baseline->recording;
    Strings folders = {0};
    strings_add(&folders, baseline->project->root);
    add_named(baseline->request->build, baseline->project->root, sources);
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        const Step *step = &node->step;
        if (node->live)
            strings_add(&folders, step->folder);
        for (int i = 1; node->live && node->call.links && i < step->arguments.count; i++)
            add_named(step->arguments.items[i], step->folder, sources);
    }
    strings_sort(&folders);
    for (int i = 0; i < folders.count; i++)
        add_build_files(folders.items[i], sources);
    strings_release(&folders);
}

// What a file is generated from mostly has its name: parser.y, config.h.in.
static void add_templates(const char *generated, Sources *sources) {
    const char *name = path_base(generated);
    char *folder = text_slice(generated, (size_t)(name - generated));
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++)
        if (strncmp(names.items[i], name, strcspn(name, ".") + 1) == 0)
            sources_add_other(sources, folder, names.items[i]);
    strings_release(&names);
    free(folder);
}

// Only another run of the build tells a file that it generates from one that was just edited.
static bool tell_generated(Builder *builder, Error *error) {
    const Baseline *baseline = builder->baseline;
    Strings generated = {0};
    sources_list_generated(&builder->replay.sources, &generated);
    int count = generated.count;
    for (int i = 0; i < count; i++)
        add_templates(generated.items[i], &builder->replay.sources);
    strings_release(&generated);
    if (!count)
        return true;
    CommandResult ran;
    bool done = project_rebuild(baseline->project, baseline->request, (BuildEnv){0}, &ran, error);
    buffer_release(&ran.printed);
    return done && sources_settle(&builder->replay.sources, error);
}

// A replay that gives the recorded bytes has shown that nothing was edited before it.
bool edits_watch(Builder *builder, Error *error) {
    if (!builder->replays &&
        (!workers_run(builder->baseline->request->jobs, list_share, builder, error) ||
         !tell_generated(builder, error)))
        return false;
    add_others(builder->baseline, &builder->replay.sources);
    return true;
}

bool edits_check(Builder *builder, Error *error) {
    sources_accept_generated(&builder->replay.sources);
    return sources_check(&builder->replay.sources, error);
}
