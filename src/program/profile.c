#include "program/profile.h"

#include "base/path.h"
#include "base/progress.h"
#include "base/workers.h"
#include "compile/counts.h"

#include <stdlib.h>
#include <string.h>

// Counting slows a program, most of all where threads share the counters.
static const double instrumented_slack = 10;

typedef struct {
    Factory *factory;
    char *folder;              // for the raw profiles
    char *paths[FAMILY_COUNT]; // of the profiles
    bool wanted[FAMILY_COUNT]; // it is possible, and not there yet
    Built builds[FAMILY_COUNT];
} Counting;

// Workers start with different compilers, so that a single large source keeps two of them busy.
static bool build_instrumented(void *context, int worker, Error *error) {
    Counting *counting = context;
    bool done = true;
    for (int i = 0; done && i < FAMILY_COUNT; i++) {
        Family family = (Family)((worker + i) % FAMILY_COUNT);
        Recipe recipe;
        Built shared;
        if (!counting->wanted[family])
            continue;
        factory_blank_recipe(counting->factory, family, &recipe);
        profile_use(counting->factory, &(Profile){0}, &recipe);
        done = factory_instrument(counting->factory, &recipe, counting->folder,
                                  worker ? &shared : &counting->builds[family], error);
        recipe_release(&recipe);
    }
    return done;
}

// Adds the raw profiles that the workloads write, or gives the reason why there are none.
static bool run_instrumented(const Factory *factory, Built built, const char *folder, Strings *raw,
                             const char **obstacle, Error *error) {
    // The build may have run its own instrumented tools.
    file_remove(folder);
    *obstacle = "honecc could not make a build that counts, with -fprofile-generate";
    if (built.failed)
        return true;
    contender_swap(built.runnable, folder, folder);
    strings_adopt(&((Contender *)built.runnable)->environment,
                  text_format("LLVM_PROFILE_FILE=%s/%%m.profraw", folder));
    // The user's own would send GCC's counts elsewhere.
    strings_add_each(&((Contender *)built.runnable)->environment,
                     "GCOV_PREFIX=", "GCOV_PREFIX_STRIP=0", NULL);
    Fault fault;
    if (!folder_make(folder, error) ||
        !arena_try(&factory->baseline->arena, built.runnable, instrumented_slack, &fault, error))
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

static bool merge_for_clang(const Factory *factory, const char *folder, const Strings *raw,
                            Buffer *merged, Error *error) {
    char *path = path_join(folder, "merged");
    Strings command = {0};
    strings_add_each(&command, factory->toolchains[FAMILY_CLANG].profdata, "merge", "-o", path,
                     NULL);
    strings_add_all(&command, raw);
    Buffer ignored = {0};
    bool done =
        process_ask(command.items, &ignored, error) && file_read(path, SIZE_MAX / 2, merged, error);
    buffer_release(&ignored);
    strings_release(&command);
    free(path);
    return done;
}

static bool collect(const Counting *counting, Family family, Error *error) {
    const Factory *factory = counting->factory;
    const char *folder = counting->folder, *path = counting->paths[family];
    Strings raw = {0};
    Buffer merged = {0};
    const char *obstacle, *failure = factory_first_failure(factory);
    const char *cause = counting->builds[family].failed && failure ? failure : "";
    bool done = run_instrumented(factory, counting->builds[family], folder, &raw, &obstacle, error);
    if (done && !raw.count)
        progress_warn("tuning without PGO for %s: %s%s%.300s", family_name(family), obstacle,
                      *cause ? "\n  " : "", cause);
    else if (done)
        done = (family == FAMILY_GCC ? counts_pack(folder, &merged, error)
                                     : merge_for_clang(factory, folder, &raw, &merged, error)) &&
               folder_make_above(path, error) &&
               file_replace(path, buffer_text(&merged), merged.size, error);
    buffer_release(&merged);
    strings_release(&raw);
    return done;
}

static bool is_possible(const Factory *factory, Family family) {
    const Toolchain *toolchain = &factory->toolchains[family];
    if (!factory->offers[family] || factory->sample->call.own_profile)
        return false;
    if (family == FAMILY_CLANG && !toolchain->profdata)
        progress_warn("tuning without PGO: there is no llvm-profdata of the same version as %s\n"
                      "  On Debian it is in the package llvm-%ld.",
                      toolchain->compiler.name,
                      strtol(toolchain->compiler.name + strlen("clang "), NULL, 10));
    else if (!toolchain->profiles)
        progress_warn("tuning without PGO: this %s has no profile runtime\n  "
                      "To see what to install: honecc doctor",
                      family_name(family));
    return toolchain->profiles;
}

bool profile_take(Factory *factory, Hash tuning, Profile profiles[FAMILY_COUNT], Error *error) {
    const Project *project = factory->baseline->project;
    Counting counting = {factory, path_join(project->scratch, "profiles")};
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        counting.paths[family] = text_format("%s/profiles/" HASH_FORMAT "%s", project->home, tuning,
                                             profile_extension(family));
        counting.wanted[family] =
            is_possible(factory, family) && !file_exists(counting.paths[family]);
    }
    if (counting.wanted[FAMILY_CLANG] || counting.wanted[FAMILY_GCC])
        progress_phase("taking a profile");
    bool done = workers_run(factory->workers, build_instrumented, &counting, error);
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        char *path = counting.paths[family];
        done = done && (!counting.wanted[family] || collect(&counting, family, error));
        profiles[family] =
            file_exists(path) ? (Profile){text_copy(path), hash_file(path)} : (Profile){0};
        free(path);
    }

    free(counting.folder);
    return done;
}

void profile_release(Profile *profile) {
    free(profile->path);
    *profile = (Profile){0};
}

void profile_use(const Factory *factory, const Profile *profile, Recipe *recipe) {
    if (request_allows_rounding(factory->baseline->request))
        recipe_decide(recipe, NULL, "rounding", "on");
    recipe_decide(recipe, NULL, "opt", PROFILE_LEVEL);
    if (!profile->path)
        return;
    recipe_decide(recipe, NULL, "pgo", "on");
    recipe->profile = text_copy(profile->path);
    recipe->profile_hash = profile->hash;
}

static bool show_counts(const Factory *factory, const Profile *profile, Buffer *listing,
                        Error *error) {
    return process_ask((char *const[]){factory->toolchains[FAMILY_CLANG].profdata, "show",
                                       "--all-functions", "--counts", profile->path, NULL},
                       listing, error);
}

// Reads `llvm-profdata show`: a line "  NAME:" or "  FILE;NAME:", and later "Block counts: [1, 2]".
bool profile_count_functions(const Factory *factory, const Profile *profile, Spots *spots,
                             Error *error) {
    Buffer listing = {0};
    bool shown = show_counts(factory, profile, &listing, error);
    for (char *line, *rest = shown ? listing.data : NULL; (line = strsep(&rest, "\n"));) {
        char *at = strstr(line, "Block counts: [");
        if (text_starts(line, "  ") && line[2] != ' ' && text_ends(line, ":")) {
            line[strcspn(line, ";:")] = '\0';
            spots_add(spots, line + 2, 0);
        }
        for (at = at && spots->count ? strchr(at, '[') : NULL; at && (*at == '[' || *at == ',');)
            spots->items[spots->count - 1].share += strtod(at + 1, &at);
    }
    buffer_release(&listing);
    return shown;
}

static bool has_unrun_function(const char *listing) {
    static const char label[] = "Block counts: [";
    for (const char *at = listing; (at = strstr(at, label));) {
        at += strlen(label);
        if (at[strspn(at, "0, ")] == ']')
            return true;
    }
    return false;
}

bool profile_covers_all(const Factory *factory, const Profile profiles[FAMILY_COUNT], bool *covers,
                        Error *error) {
    const Profile *own = &profiles[factory->own];
    const Tuned *sources = factory->blank.sources;
    *covers = own->path != NULL;
    for (int i = 0; *covers && factory->own == FAMILY_GCC && i < factory->blank.source_count; i++)
        *covers = counts_cover_all(own->path, counts_key(sources[i].name, sources[i].flags));
    if (!*covers || factory->own == FAMILY_GCC)
        return true;
    Buffer listing = {0};
    bool shown = show_counts(factory, own, &listing, error);
    *covers = !has_unrun_function(buffer_text(&listing));
    buffer_release(&listing);
    return shown;
}
