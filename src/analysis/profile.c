#include "analysis/profile.h"

#include "build/intercept.h"
#include "process/threads.h"
#include "toolchain/gcda.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>
#include <string.h>

// Counting slows a program, most of all where threads share the counters.
static const double instrumented_slack = 10;

typedef struct {
    Builder *builder;
    char *folder;                // for the raw profiles
    char *paths[COMPILER_COUNT]; // of the profiles
    bool wanted[COMPILER_COUNT]; // it is possible, and not there yet
    Built builds[COMPILER_COUNT];
} Profiling;

// Workers start with different compilers, so that a single large source keeps two of them busy.
static bool build_instrumented(void *context, int worker, Error *error) {
    Profiling *profiling = context;
    bool done = true;
    for (int i = 0; done && i < COMPILER_COUNT; i++) {
        CompilerKind compiler_kind = (CompilerKind)((worker + i) % COMPILER_COUNT);
        Recipe recipe;
        Built shared;
        if (!profiling->wanted[compiler_kind])
            continue;
        builder_empty_recipe(profiling->builder, compiler_kind, &recipe);
        profile_use(profiling->builder, &(Profile){0}, &recipe);
        done = builder_instrument(profiling->builder, &recipe, profiling->folder,
                                  worker ? &shared : &profiling->builds[compiler_kind], error);
        recipe_release(&recipe);
    }
    return done;
}

// Adds the raw profiles that the workloads write, or gives the reason why there are none.
static bool run_instrumented(const Builder *builder, Built built, const char *folder, Strings *raw,
                             const char **obstacle, Error *error) {
    // The build may have run its own instrumented tools.
    file_remove(folder);
    *obstacle = "honecc could not make a build that counts, with -fprofile-generate";
    if (built.failed)
        return true;
    executable_add_overlay(built.runnable, folder, folder);
    strings_adopt(&((Executable *)built.runnable)->environment,
                  text_format("LLVM_PROFILE_FILE=%s/%%m.profraw", folder));
    // The user's own would send GCC's counts elsewhere.
    strings_add_each(&((Executable *)built.runnable)->environment,
                     "GCOV_PREFIX=", "GCOV_PREFIX_STRIP=0", NULL);
    ((Executable *)built.runnable)->writes_profile = true;
    if (!intercept_preload("libhonecc-profile.so", &((Executable *)built.runnable)->environment,
                           error))
        return false;
    Fault fault;
    if (!folder_make(folder, error) ||
        !runner_try(&builder->baseline->runner, built.runnable, instrumented_slack, &fault, error))
        return false;
    *obstacle = fault.rejection
                    ? "the program behaves differently at -O3 with -fprofile-generate"
                    : "the program wrote no profile; if it is linked statically, it must end by "
                      "exit(), and it must not give up the right to write files";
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

// A sparse profile leaves out the functions that never ran.
static bool merge_for_clang(const Builder *builder, const char *folder, const Strings *raw,
                            bool sparse, Buffer *merged, Error *error) {
    char *path = path_join(folder, "merged");
    Strings command = {0};
    strings_add_each(&command, builder->toolchains[COMPILER_CLANG].profdata, "merge", "-o", path,
                     NULL);
    if (sparse)
        strings_add(&command, "--sparse");
    strings_add_all(&command, raw);
    Buffer ignored = {0};
    bool done = process_output(command.items, &ignored, error);
    if (done)
        done = file_read(path, SIZE_MAX / 2, merged, error);
    buffer_release(&ignored);
    strings_release(&command);
    free(path);
    return done;
}

static bool save_merged(const Profiling *profiling, CompilerKind compiler_kind, const Strings *raw,
                        Error *error) {
    const char *path = profiling->paths[compiler_kind];
    Buffer merged = {0};
    bool done =
        compiler_kind == COMPILER_GCC
            ? gcda_pack(profiling->folder, &merged, error)
            : merge_for_clang(profiling->builder, profiling->folder, raw, false, &merged, error);
    if (done)
        done = folder_make_above(path, error);
    if (done)
        done = file_replace(path, buffer_text(&merged), merged.size, error);
    buffer_release(&merged);
    return done;
}

static bool collect(const Profiling *profiling, CompilerKind compiler_kind, Error *error) {
    const Builder *builder = profiling->builder;
    const char *folder = profiling->folder;
    Strings raw = {0};
    const char *obstacle, *failure = builder_first_failure(builder);
    const char *cause = profiling->builds[compiler_kind].failed && failure ? failure : "";
    bool done =
        run_instrumented(builder, profiling->builds[compiler_kind], folder, &raw, &obstacle, error);
    if (done && !raw.count)
        progress_warn("tuning without PGO for %s: %s%s%.300s", compiler_kind_name(compiler_kind),
                      obstacle, *cause ? "\n  " : "", cause);
    else if (done)
        done = save_merged(profiling, compiler_kind, &raw, error);
    strings_release(&raw);
    return done;
}

static bool is_possible(const Builder *builder, CompilerKind compiler_kind) {
    const Toolchain *toolchain = &builder->toolchains[compiler_kind];
    if (!builder->offers[compiler_kind] || builder->sample->call.own_profile)
        return false;
    if (compiler_kind == COMPILER_CLANG && !toolchain->profdata)
        progress_warn("tuning without PGO: there is no llvm-profdata of the same version as %s\n"
                      "  On Debian it is in the package llvm-%ld.",
                      toolchain->compiler.name,
                      strtol(toolchain->compiler.name + strlen("clang "), NULL, 10));
    else if (!toolchain->profiles)
        progress_warn("tuning without PGO: this %s has no profile runtime\n  "
                      "To see what to install: honecc doctor",
                      compiler_kind_name(compiler_kind));
    return toolchain->profiles;
}

bool profile_take(Builder *builder, Hash tuning, Profile profiles[COMPILER_COUNT], Error *error) {
    const Project *project = builder->baseline->project;
    Profiling profiling = {.builder = builder, .folder = path_join(project->scratch, "profiles")};
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++) {
        profiling.paths[compiler_kind] =
            text_format("%s/profiles/" HASH_FORMAT "%s", project->home, tuning,
                        profile_extension(PROFILE_COUNTS, compiler_kind));
        profiling.wanted[compiler_kind] =
            is_possible(builder, compiler_kind) && !file_exists(profiling.paths[compiler_kind]);
    }
    if (profiling.wanted[COMPILER_CLANG] || profiling.wanted[COMPILER_GCC])
        progress_phase("taking a profile");
    bool done = workers_run(builder->workers, build_instrumented, &profiling, error);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++) {
        char *path = profiling.paths[compiler_kind];
        if (done && profiling.wanted[compiler_kind])
            done = collect(&profiling, compiler_kind, error);
        profiles[compiler_kind] = file_exists(path)
                                      ? (Profile){.path = text_copy(path), .hash = hash_file(path)}
                                      : (Profile){0};
        free(path);
    }

    free(profiling.folder);
    return done;
}

void profile_forget(const Builder *builder, Hash tuning) {
    Strings names = {0};
    char *folder = path_join(builder->baseline->project->home, "profiles");
    char *stem = text_format(HASH_FORMAT ".", tuning);
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (text_starts(names.items[i], stem))
            file_remove(path);
        free(path);
    }
    strings_release(&names);
    free(stem);
    free(folder);
}

bool profile_binds_locally(const Builder *builder) {
    return allowance_is_given(builder->baseline->request->allowed, "local-binding") &&
           recipe_links_library(&builder->blank);
}

bool profile_collect_sparse(const Builder *builder, Built built, const char *path,
                            const char **obstacle, Error *error) {
    char *folder = path_join(builder->baseline->project->scratch, "profiles");
    Strings raw = {0};
    Buffer merged = {0};
    bool done = run_instrumented(builder, built, folder, &raw, obstacle, error);
    if (done && raw.count)
        done = merge_for_clang(builder, folder, &raw, true, &merged, error);
    if (done && raw.count)
        done = file_replace(path, merged.data, merged.size, error);
    buffer_release(&merged);
    strings_release(&raw);
    free(folder);
    return done;
}

void profile_use(const Builder *builder, const Profile *profile, Recipe *recipe) {
    if (request_allows_rounding(builder->baseline->request))
        recipe_decide(recipe, NULL, KNOB_ROUNDING, "on");
    if (profile_binds_locally(builder))
        recipe_decide(recipe, NULL, KNOB_LOCAL_BINDING, "all");
    recipe_decide(recipe, NULL, KNOB_LEVEL, PROFILE_LEVEL);
    if (!profile->path)
        return;
    recipe_decide(recipe, NULL, KNOB_PGO, "on");
    recipe_set_profile(recipe, PROFILE_COUNTS, profile);
}

static bool show_counts(const Builder *builder, const Profile *profile, Buffer *listing,
                        Error *error) {
    return process_output((char *const[]){builder->toolchains[COMPILER_CLANG].profdata, "show",
                                          "--all-functions", "--counts", profile->path, NULL},
                          listing, error);
}

// Reads `llvm-profdata show`: a line "  NAME:" or "  FILE;NAME:", and later "Block counts: [1, 2]".
bool profile_count_functions(const Builder *builder, const Profile *profile, SymbolShares *spots,
                             Error *error) {
    Buffer listing = {0};
    bool shown = show_counts(builder, profile, &listing, error);
    for (char *rest = shown ? listing.data : NULL; rest;) {
        char *line = strsep(&rest, "\n");
        char *counts = strstr(line, "Block counts: [");
        if (text_starts(line, "  ") && line[2] != ' ' && text_ends(line, ":")) {
            line[strcspn(line, ";:")] = '\0';
            symbol_shares_add(spots, line + 2, 0);
        }
        char *at = counts && spots->count ? strchr(counts, '[') : NULL;
        while (at && (*at == '[' || *at == ','))
            spots->items[spots->count - 1].share += strtod(at + 1, &at);
    }
    buffer_release(&listing);
    return shown;
}

static bool has_unexecuted_function(const char *listing) {
    static const char label[] = "Block counts: [";
    for (const char *at = listing; (at = strstr(at, label));) {
        at += strlen(label);
        if (at[strspn(at, "0, ")] == ']')
            return true;
    }
    return false;
}

bool profile_covers_all(const Builder *builder, const Profile profiles[COMPILER_COUNT],
                        bool *covers, Error *error) {
    const Profile *own = &profiles[builder->own];
    const RecipeFile *sources = builder->blank.sources;
    *covers = own->path != NULL;
    for (int i = 0; *covers && builder->own == COMPILER_GCC && i < builder->blank.source_count; i++)
        *covers = gcda_cover_all(own->path, gcda_key(sources[i].name, sources[i].flags));
    if (!*covers || builder->own == COMPILER_GCC)
        return true;
    Buffer listing = {0};
    bool shown = show_counts(builder, own, &listing, error);
    *covers = !has_unexecuted_function(buffer_text(&listing));
    buffer_release(&listing);
    return shown;
}
