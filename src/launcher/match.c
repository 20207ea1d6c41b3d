#include "launcher/match.h"

#include "goal/goal.h"
#include "recipe/sketch.h"
#include "recipe/untuned.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// Two sources count as one if their sketches agree in this many bytes.
enum { LEAST_AGREEMENT = 5 };

static const char *const *const debug_macros =
    LIST("-UNDEBUG", "-DDEBUG", "-DDEBUG=*", "-D_DEBUG*", "-D_GLIBCXX_DEBUG*");

static const char *const *const cross_flags =
    LIST("-m16", "-m32", "-mx32", "-target*", "--target=*", "-arch*", "--sysroot*");

// Lists the flags that shape the code, sorted, with only the last level. A path is cut down to its
// last part, since it belongs to one machine.
static void list_flags(const CompilerCommand *call, Strings *flags) {
    const char *level = NULL;
    for (char *const *at = call->shaping.items; at && *at; at++) {
        if (text_starts(*at, "-O")) {
            level = *at;
        } else if (!text_starts(*at, "-g") || text_starts(*at, "-gcc")) {
            size_t kept = strcspn(*at, "/");
            char *flag = text_format("%.*s%s", (int)kept, *at, (*at)[kept] ? path_base(*at) : "");
            for (char *letter = flag; *letter; letter++)
                if (*letter <= ' ' || *letter > '~')
                    *letter = '_';
            strings_adopt(flags, flag);
        }
    }
    strings_add(flags, level ? level : "-O0");
    strings_sort(flags);
}

char *match_describe_flags(const CompilerCommand *call) {
    Strings flags = {0};
    list_flags(call, &flags);
    char *text = strings_join(&flags, " ");
    strings_release(&flags);
    return text;
}

// Without the tuned flags, all of the call's count as new.
static void compare_flags(const char *tuned, const CompilerCommand *call, Strings *new,
                          Strings *gone) {
    Strings before = {0}, now = {0};
    strings_split(&before, tuned ? tuned : "", " ");
    list_flags(call, &now);
    for (int i = 0; i < now.count; i++)
        if (strings_find(&before, now.items[i]) < 0)
            strings_add(new, now.items[i]);
    for (int i = 0; i < before.count; i++)
        if (strings_find(&now, before.items[i]) < 0)
            strings_add(gone, before.items[i]);
    strings_release(&now);
    strings_release(&before);
}

static bool has_any(const Strings *flags, const char *const *patterns) {
    for (int i = 0; i < flags->count; i++)
        if (text_among(flags->items[i], patterns))
            return true;
    return false;
}

bool match_is_debug(const CompilerCommand *call) {
    return call->level == '0' || call->level == 'g' || has_any(&call->shaping, debug_macros);
}

// Returns how many flags differ, or -1 if the call is of a debug or cross build.
static int distance_to(const Recipe *recipe, const RecipeFile *source,
                       const CompilerCommand *call) {
    Strings new = {0}, gone = {0};
    compare_flags(recipe_flags(recipe, source->flags), call, &new, &gone);
    bool is_apart =
        has_any(&new, debug_macros) || has_any(&new, cross_flags) || has_any(&gone, cross_flags);
    int distance = is_apart ? -1 : new.count + gone.count;
    strings_release(&gone);
    strings_release(&new);
    return distance;
}

static void describe_some(const Strings *flags, const char *state, Buffer *text) {
    if (!flags->count)
        return;
    char *joined = strings_join(flags, " ");
    buffer_format(text, "%s%s %s %s", text->size ? ", " : "", joined,
                  flags->count > 1 ? "are" : "is", state);
    free(joined);
}

char *match_flag_changes(const Recipe *recipe, const RecipeFile *source,
                         const CompilerCommand *call) {
    const char *tuned = recipe_flags(recipe, source->flags);
    if (source->flags == call->flags)
        return NULL;
    if (!tuned)
        return text_copy("the flags are not those of the tuning");
    Strings new = {0}, gone = {0};
    Buffer text = {0};
    compare_flags(tuned, call, &new, &gone);
    describe_some(&new, "new", &text);
    describe_some(&gone, "gone", &text);
    strings_release(&gone);
    strings_release(&new);
    return text.size ? buffer_take(&text) : NULL;
}

bool match_flags_suit(const Recipe *recipe, const RecipeFile *source, const CompilerCommand *call) {
    const Goal *goal = goal_of_recipe(recipe);
    if (source->flags == call->flags || distance_to(recipe, source, call) == 0)
        return true;
    if (goal_times_builds(goal))
        return false;
    const char *tuned = recipe_flags(recipe, source->flags);
    const char level[] = {'-', 'O', call->level, '\0'};
    if (tuned && strstr(tuned, level))
        return true;
    return goal_counts_bytes(goal) || strchr("23f", call->level);
}

static bool ends_in_name(const char *path, const char *name) {
    while (text_starts(name, "../"))
        name += strlen("../");
    size_t path_length = strlen(path), name_length = strlen(name);
    return name_length < path_length && text_ends(path, name) &&
           path[path_length - name_length - 1] == '/';
}

// A compile's source, as the functions below need it.
typedef struct {
    MatchPlace place;
    char *path, *name;
} SourcePath;

static SourcePath source_path(MatchPlace place, const CompilerCommand *call) {
    char *path = path_resolve(place.working_folder, call->source);
    return (SourcePath){place, path, path_relative(place.project, path)};
}

static void source_path_release(SourcePath source) {
    free(source.path);
    free(source.name);
}

// Returns the recipe's name for the source: its own, or else the longest that its path ends in.
static const char *listed_name(const Recipe *recipe, SourcePath source) {
    const char *found = NULL;
    for (const RecipeFile *at = recipe->sources; at < recipe->sources + recipe->source_count;
         at++) {
        if (text_equal(at->name, source.name))
            return at->name;
        if (source.place.by_ending && ends_in_name(source.path, at->name) &&
            (!found || strlen(at->name) > strlen(found)))
            found = at->name;
    }
    return found;
}

const RecipeFile *match_source_exactly(const Recipe *recipe, MatchPlace place,
                                       const CompilerCommand *call) {
    SourcePath source = source_path(place, call);
    const char *name = listed_name(recipe, source);
    source_path_release(source);
    return name ? recipe_find(recipe->sources, recipe->source_count, name, call->flags) : NULL;
}

static bool is_gone(MatchPlace place, const char *name) {
    char *path = path_join(place.project, name);
    bool gone = !place.by_ending && !file_exists(path);
    free(path);
    return gone;
}

// Returns how sure it is that the listed source has become this one; 0 if it has not. A file that
// is still there can only have a copy of its own name, as a generated one has in another build
// folder.
static int likeness(const RecipeFile *listed, SourcePath source, Hash sketch) {
    bool has_same_base = text_equal(path_base(listed->name), path_base(source.name));
    int agreement = sketch_agreement(listed->sketch, sketch);
    bool is_similar = agreement >= LEAST_AGREEMENT;
    if (!has_same_base && !is_similar)
        return 0;
    if (!(has_same_base && is_similar) && !is_gone(source.place, listed->name))
        return 0;
    return agreement + (has_same_base ? LEAST_AGREEMENT : 0);
}

static const char *earlier_name(const Recipe *recipe, SourcePath source) {
    Hash sketch = recipe->flags.count ? sketch_of_file(source.path) : 0;
    const char *found = NULL;
    int best = 0;
    for (const RecipeFile *at = recipe->sources; at < recipe->sources + recipe->source_count;
         at++) {
        int score = likeness(at, source, sketch);
        if (score > best) {
            best = score;
            found = at->name;
        }
    }
    return found;
}

static const RecipeFile *nearest_variant(const Recipe *recipe, const char *name,
                                         const CompilerCommand *call) {
    const RecipeFile *found = NULL;
    int least = 0;
    for (const RecipeFile *at = recipe->sources; at < recipe->sources + recipe->source_count;
         at++) {
        if (!text_equal(at->name, name))
            continue;
        if (at->flags == call->flags)
            return at;
        int distance = strchr("0g", call->level) ? -1 : distance_to(recipe, at, call);
        if (distance >= 0 && (!found || distance < least)) {
            least = distance;
            found = at;
        }
    }
    return found;
}

bool match_is_untuned(const Recipe *recipe, const char *name, const CompilerCommand *call) {
    return untuned_has(recipe->untuned, name, call->pic ? UNTUNED_PIC : UNTUNED_NOT_PIC) ||
           untuned_has(recipe->untuned, name, call->flags);
}

const RecipeFile *match_source_loosely(const Recipe *recipe, MatchPlace place,
                                       const CompilerCommand *call) {
    SourcePath source = source_path(place, call);
    const char *name = listed_name(recipe, source);
    if (match_is_untuned(recipe, name ? name : source.name, call))
        name = NULL;
    else if (!name)
        name = earlier_name(recipe, source);
    source_path_release(source);
    return name ? nearest_variant(recipe, name, call) : NULL;
}

const RecipeFile *match_link_by_name(const Recipe *recipe, const CompilerCommand *call) {
    const char *name = path_base(call->output);
    const RecipeFile *found = recipe_find(recipe->links, recipe->link_count, name, call->flags);
    if (found || untuned_has(recipe->untuned, name, UNTUNED_LINK))
        return found;
    char *unversioned = recipe_unversioned_name(name);
    for (const RecipeFile *at = recipe->links; at < recipe->links + recipe->link_count; at++) {
        char *listed = recipe_unversioned_name(at->name);
        if (text_equal(at->name, name) || (!found && text_equal(listed, unversioned)))
            found = at;
        free(listed);
    }
    free(unversioned);
    return found;
}

const RecipeFile *match_renamed_link(const Recipe *recipe, const CompilerCommand *call,
                                     bool has_tuned_main) {
    bool is_library = call_has_option(call, LIST("-shared"));
    // An older recipe does not know the build's other links.
    if (!recipe->untuned || untuned_has(recipe->untuned, path_base(call->output), UNTUNED_LINK))
        return NULL;
    if (!is_library && !has_tuned_main)
        return NULL;
    for (const RecipeFile *at = recipe->links; at < recipe->links + recipe->link_count; at++)
        if (recipe_file_is_library(at) == is_library)
            return at;
    return NULL;
}
