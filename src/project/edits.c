#include "project/edits.h"

#include "build/replay_step.h"
#include "process/threads.h"
#include "util/path.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUILD_FILE_LIMIT = 64 << 20 };

static const char *const build_files[] = {
    "Makefile",       "makefile",    "GNUmakefile", "Makefile.am", "Makefile.in", "build.ninja",
    "CMakeLists.txt", "meson.build", "configure",   "SConstruct",  NULL};

// What the workers share while they list the files that the compiles read.
typedef struct {
    const Baseline *baseline;
    Sources *sources;
    pthread_mutex_t lock;
} SourceListing;

static bool list_sources_of(SourceListing *listing, const Node *node, int worker, Error *error) {
    char *folder = text_format("%s/listing-%d", listing->baseline->project->scratch, worker);
    char *output = path_join(folder, "preprocessed"), *dependencies = path_join(folder, "sources");
    Plan plan = {.compiler_kind = node->call.compiler_kind};
    CompileResult applied;
    strings_add(&plan.arguments.flags, "-E");
    StepReplay rerun = {
        .node = node, .plan = &plan, .folder = folder, .output = output, .listing = dependencies};
    bool ran = replay_step(&rerun, &applied, error);
    pthread_mutex_lock(&listing->lock);
    sources_add_listed(listing->sources, &node->step, dependencies);
    pthread_mutex_unlock(&listing->lock);
    compile_result_release(&applied);
    plan_release(&plan);
    free(dependencies);
    free(output);
    free(folder);
    return ran;
}

static bool list_share(void *context, int worker, Error *error) {
    SourceListing *listing = context;
    const Recording *recording = &listing->baseline->recording;
    for (int i = worker; i < recording->count; i += listing->baseline->request->jobs) {
        const Node *node = &recording->nodes[i];
        if (node->live && node->call.source && !list_sources_of(listing, node, worker, error))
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
static bool tell_generated(const Baseline *baseline, Sources *sources, Error *error) {
    Strings generated = {0};
    sources_list_generated(sources, &generated);
    int count = generated.count;
    for (int i = 0; i < count; i++)
        add_templates(generated.items[i], sources);
    strings_release(&generated);
    if (!count)
        return true;
    CommandResult ran;
    bool done = project_rebuild(baseline->project, baseline->request, (BuildEnv){0}, &ran, error);
    buffer_release(&ran.printed);
    if (!done)
        return false;
    return sources_settle(sources, error);
}

// A replay that gives the recorded bytes has shown that nothing was edited before it.
bool edits_watch(const Baseline *baseline, bool replayed, Sources *sources, Error *error) {
    if (!replayed) {
        SourceListing listing = {
            .baseline = baseline, .sources = sources, .lock = PTHREAD_MUTEX_INITIALIZER};
        if (!workers_run(baseline->request->jobs, list_share, &listing, error))
            return false;
        if (!tell_generated(baseline, sources, error))
            return false;
    }
    add_others(baseline, sources);
    return true;
}
