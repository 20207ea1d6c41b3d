#include "program/profile.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "compile/response.h"

#include <stdlib.h>
#include <string.h>

// Counting slows a program, most of all where threads share the counters.
static const double instrumented_slack = 10;

static const double least_hot_share = 0.05;

// Adds the raw profiles that the workloads write, or gives the reason why there are none.
static bool run_instrumented(Factory *factory, const char *folder, Strings *raw,
                             const char **obstacle, Error *error) {
    Recipe recipe;
    factory_blank_recipe(factory, &recipe);
    recipe_decide(&recipe, NULL, "opt", PROFILE_LEVEL);
    Built built;
    bool done = factory_instrument(factory, &recipe, &built, error) && folder_make(folder, error);
    recipe_release(&recipe);
    *obstacle = "the program does not build with -fprofile-generate";
    if (!done || built.failed)
        return done;
    contender_swap(built.runnable, folder, folder);
    strings_adopt(&((Contender *)built.runnable)->environment,
                  text_format("LLVM_PROFILE_FILE=%s/%%m.profraw", folder));
    Fault fault;
    if (!arena_try(&factory->baseline->arena, built.runnable, instrumented_slack, &fault, error))
        return false;
    *obstacle =
        fault.rejection
            ? "the program behaves differently at -O3 with -fprofile-generate"
            : "the program wrote no profile; it must end by exit() or by returning from main()";
    Strings names = {0};
    if (!fault.rejection)
        folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (hash_file(path) != hash_bytes(0, "", 0))
            strings_add(raw, path);
        free(path);
    }
    strings_release(&names);
    return true;
}

static bool collect(Factory *factory, const char *path, Error *error) {
    progress_phase("taking a profile");
    char *folder = path_join(factory->baseline->project->scratch, "profiles");
    Strings raw = {0}, merge = {0};
    const char *obstacle;
    bool done = run_instrumented(factory, folder, &raw, &obstacle, error);
    if (done && !raw.count)
        progress_warn("tuning without PGO: %s", obstacle);
    strings_add_each(&merge, factory->toolchain.profdata, "merge", "-o", NULL);
    strings_adopt(&merge, path_join(folder, "merged"));
    strings_add_all(&merge, &raw);
    Buffer ignored = {0};
    Mapping merged = {0};
    if (done && raw.count)
        done = process_ask(merge.items, &ignored, error) &&
               file_map(merge.items[3], &merged, error) && folder_make_above(path, error) &&
               file_replace(path, merged.data, merged.size, error);
    mapping_release(&merged);
    buffer_release(&ignored);
    strings_release(&merge);
    strings_release(&raw);
    free(folder);
    return done;
}

static const char *object_of(Factory *factory, int index) {
    const Node *node = &factory->baseline->recording.nodes[index];
    if (!node->name || node->call.links)
        return NULL;
    const char *object =
        factory->replays ? replay_baseline_output(&factory->replay, index) : node->step.output;
    return object && file_exists(object) ? object : NULL;
}

// Maps what a profile calls a function to its node: a global by its symbol, a static one by its
// file's base name. llvm-nm prints "OBJECT: SYMBOL TYPE …".
static bool index_owners(Factory *factory, Index *owners, Error *error) {
    const Recording *recording = &factory->baseline->recording;
    Strings command = {0}, lines = {0};
    Index objects = {0};
    strings_add_each(&command, factory->toolchain.nm, "--defined-only", "--extern-only",
                     "--format=posix", "--print-file-name", NULL);
    for (int i = 0; i < recording->count; i++) {
        const char *object = object_of(factory, i);
        if (!object)
            continue;
        strings_add(&command, object);
        index_put(&objects, hash_text(0, object), i);
        index_put(owners, hash_text(0, path_base(recording->nodes[i].name)), i);
    }
    char *overflow = path_join(factory->baseline->project->scratch, "objects.txt");
    Buffer symbols = {0};
    bool listed = !objects.count || (response_shorten(&command, overflow, error) &&
                                     process_ask(command.items, &symbols, error));
    strings_split(&lines, buffer_text(&symbols), "\n");
    for (int i = 0; i < lines.count; i++) {
        char *colon = strrchr(lines.items[i], ':');
        if (!colon || !colon[1])
            continue;
        *colon = colon[2 + strcspn(colon + 2, " ")] = '\0';
        index_put(owners, hash_text(0, colon + 2),
                  index_get(&objects, hash_text(0, lines.items[i])));
    }
    strings_release(&lines);
    buffer_release(&symbols);
    free(overflow);
    index_release(&objects);
    strings_release(&command);
    return listed;
}

// Reads `llvm-profdata show`: a line "  NAME:" or "  FILE;NAME:", and later "Block counts: [1, 2]".
static double sum_counts(char *listing, const Index *owners, double *counts) {
    double total = 0;
    int owner = -1;
    for (char *line, *rest = listing; (line = strsep(&rest, "\n"));) {
        char *at = strstr(line, "Block counts: [");
        if (text_starts(line, "  ") && line[2] != ' ' && text_ends(line, ":")) {
            line[strcspn(line, ";:")] = '\0';
            owner = index_get(owners, hash_text(0, line + 2));
        }
        for (at = at ? strchr(at, '[') : NULL; at && (*at == '[' || *at == ',');) {
            double count = strtod(at + 1, &at);
            total += count;
            if (owner >= 0)
                counts[owner] += count;
        }
    }
    return total;
}

static void choose_hot(const Recording *recording, double *counts, double total, Profile *profile) {
    while (profile->hot_count < MOST_HOT_FILES) {
        int hottest = 0;
        for (int i = 0; i < recording->count; i++)
            hottest = counts[i] > counts[hottest] ? i : hottest;
        if (counts[hottest] <= least_hot_share * total)
            return;
        profile->hot[profile->hot_count++] =
            (HotFile){recording->nodes[hottest].name, counts[hottest] / total};
        counts[hottest] = 0;
    }
}

static bool find_hot(Factory *factory, Profile *profile, Error *error) {
    const Recording *recording = &factory->baseline->recording;
    Index owners = {0};
    Buffer listing = {0}, text = {0};
    bool found = index_owners(factory, &owners, error) &&
                 process_ask((char *const[]){factory->toolchain.profdata, "show", "--all-functions",
                                             "--counts", profile->path, NULL},
                             &listing, error);
    double *counts = memory_new((size_t)recording->count, sizeof *counts);
    if (found)
        choose_hot(recording, counts, sum_counts(listing.data, &owners, counts), profile);
    for (int i = 0; i < profile->hot_count; i++)
        buffer_format(&text, "%s%s %.0f%%", i ? ", " : "", profile->hot[i].name,
                      100 * profile->hot[i].share);
    if (text.size)
        progress_note("hot files: %s", text.data);
    free(counts);
    buffer_release(&text);
    buffer_release(&listing);
    index_release(&owners);
    return found;
}

bool profile_take(Factory *factory, Hash tuning, Profile *profile, Error *error) {
    *profile = (Profile){0};
    if (factory->sample->call.own_profile)
        return true;
    if (!factory->toolchain.profiles) {
        progress_warn("tuning without PGO: this clang has no profile runtime or llvm-profdata\n  "
                      "To see what to install: honecc doctor");
        return true;
    }
    char *path = text_format("%s/profiles/" HASH_FORMAT ".profdata",
                             factory->baseline->project->home, tuning);
    bool done = file_exists(path) || collect(factory, path, error);
    if (!done || !file_exists(path)) {
        free(path);
        return done;
    }
    *profile = (Profile){.path = path, .hash = hash_file(path)};
    return find_hot(factory, profile, error);
}

void profile_release(Profile *profile) {
    free(profile->path);
    *profile = (Profile){0};
}
