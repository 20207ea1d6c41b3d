#include "program/profile.h"

#include "base/path.h"
#include "base/progress.h"
#include "compile/counts.h"

#include <stdlib.h>

// Counting slows a program, most of all where threads share the counters.
static const double instrumented_slack = 10;

// Adds the raw profiles that the workloads write, or gives the reason why there are none.
static bool run_instrumented(Factory *factory, Family family, const char *folder, Strings *raw,
                             const char **obstacle, Error *error) {
    Recipe recipe;
    factory_blank_recipe(factory, family, &recipe);
    profile_use(&(Profile){0}, &recipe);
    Built built;
    bool done = factory_instrument(factory, &recipe, folder, &built, error);
    recipe_release(&recipe);
    // The build may have run its own instrumented tools.
    file_remove(folder);
    *obstacle = "the program does not build with -fprofile-generate";
    if (!done || built.failed)
        return done;
    contender_swap(built.runnable, folder, folder);
    strings_adopt(&((Contender *)built.runnable)->environment,
                  text_format("LLVM_PROFILE_FILE=%s/%%m.profraw", folder));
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

static bool collect(Factory *factory, Family family, const char *path, Error *error) {
    progress_phase(family == FAMILY_GCC ? "taking a profile with gcc"
                                        : "taking a profile with clang");
    char *folder = path_join(factory->baseline->project->scratch, "profiles");
    Strings raw = {0};
    Buffer merged = {0};
    const char *obstacle;
    bool done = run_instrumented(factory, family, folder, &raw, &obstacle, error);
    if (done && !raw.count)
        progress_warn("tuning without PGO for %s: %s", family_name(family), obstacle);
    else if (done)
        done = (family == FAMILY_GCC ? counts_pack(folder, &merged, error)
                                     : merge_for_clang(factory, folder, &raw, &merged, error)) &&
               folder_make_above(path, error) &&
               file_replace(path, buffer_text(&merged), merged.size, error);
    buffer_release(&merged);
    strings_release(&raw);
    free(folder);
    return done;
}

bool profile_take(Factory *factory, Family family, Hash tuning, Profile *profile, Error *error) {
    *profile = (Profile){0};
    if (!factory->offers[family] || factory->sample->call.own_profile)
        return true;
    if (!factory->toolchains[family].profiles) {
        progress_warn(
            "tuning without PGO: this %s has no profile runtime, or no tool to read one\n  "
            "To see what to install: honecc doctor",
            family_name(family));
        return true;
    }
    char *path = text_format("%s/profiles/" HASH_FORMAT "%s", factory->baseline->project->home,
                             tuning, profile_extension(family));
    bool done = file_exists(path) || collect(factory, family, path, error);
    if (done && file_exists(path))
        *profile = (Profile){.path = path, .hash = hash_file(path)};
    else
        free(path);
    return done;
}

void profile_release(Profile *profile) {
    free(profile->path);
    *profile = (Profile){0};
}

void profile_use(const Profile *profile, Recipe *recipe) {
    recipe_decide(recipe, NULL, "opt", PROFILE_LEVEL);
    if (!profile->path)
        return;
    recipe_decide(recipe, NULL, "pgo", "on");
    recipe->profile = text_copy(profile->path);
    recipe->profile_hash = profile->hash;
}
