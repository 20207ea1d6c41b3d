#include "cli/course.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/words.h"
#include "policy/bitcode.h"
#include "policy/policy.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_EPISODES = 10000000 };

bool course_word(const Invocation *invocation, const char *what, const char *example,
                 const char **word, Error *error) {
    const Strings *words = invocation->words.count ? &invocation->words : &invocation->passed;
    if (invocation->words.count + invocation->passed.count != 1) {
        error_set(error, ERROR_USAGE, "give one %s", what);
        return error_note(error, "As in: %s", example);
    }
    *word = words->items[0];
    return true;
}

bool course_setup(const Settings *settings, Setup *setup, Error *error) {
    int cost = (int)setup->cost;
    setup->flags = settings_get(settings, "flags");
    setup->args = settings_get(settings, "args");
    bool read = words_one(settings, "cost", cost_names, &cost, error) &&
                words_jobs(settings, &setup->workers, error);
    setup->cost = (Cost)cost;
    return read;
}

bool course_read(const Settings *settings, Course *course, Error *error) {
    *course = (Course){.parts = 1U << PART_SYMBOLIC | 1U << PART_AUTOPHASE};
    int space = SPACE_MANUAL, reward = REWARD_OUTCOME;
    long episodes = 3000, steps = 8, width = 128;
    bool read = words_some(settings, "observation", part_names, &course->parts, error) &&
                words_one(settings, "actions", space_names, &space, error) &&
                words_one(settings, "reward", reward_names, &reward, error) &&
                words_some(settings, "without", aid_names, &course->without, error) &&
                words_whole(settings, "episodes", 1, MOST_EPISODES, &episodes, error) &&
                words_whole(settings, "steps", 1, MOST_STEPS, &steps, error) &&
                words_whole(settings, "width", 4, MOST_WIDTH, &width, error) &&
                words_seed(settings, &course->seed, error);
    course->space = (ActionSpace)space;
    course->reward = (Reward)reward;
    course->episodes = (int)episodes;
    course->steps = (int)steps;
    course->width = (int)width;
    return read;
}

static bool is_printed(const char *path) {
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

// A pipe or a device is written to, and never replaced.
static bool is_special(const char *path) {
    return text_starts(path, "/dev/") ||
           (hash_stamp(path) && !file_exists(path) && !folder_exists(path));
}

static bool is_named_twice(const Settings *settings, const char *name) {
    static const char *const options[] = {"out", "csv", "model", "vocabulary", NULL};
    char *here = path_current(), *path = path_resolve(here, settings_get(settings, name));
    int count = 0;
    for (const char *const *option = options; *option; option++) {
        char *other = settings_get(settings, *option)
                          ? path_resolve(here, settings_get(settings, *option))
                          : NULL;
        count += text_equal(other, path);
        free(other);
    }
    free(path);
    free(here);
    return count > 1;
}

static const char *obstacle_to(const Settings *settings, const char *name, const char *path) {
    if (folder_exists(path) || text_ends(path, "/"))
        return "it is a folder";
    if (is_printed(path) || is_special(path))
        return "it is no regular file";
    if (is_named_twice(settings, name))
        return "another option names it too";
    if (bitcode_language(path))
        return "it is named like a source";
    char *folder = path_parent(path);
    const char *obstacle = !folder_exists(folder)      ? "its folder does not exist"
                           : access(folder, W_OK) != 0 ? "its folder is read-only"
                                                       : NULL;
    free(folder);
    return obstacle;
}

bool course_check_output(const Settings *settings, const char *name, Error *error) {
    const char *path = settings_get(settings, name);
    if (path && is_printed(path) && settings_is_on(settings, "json"))
        return error_set(error, ERROR_USAGE,
                         "--json and --%s %s would both print; give --%s a file", name, path, name);
    if (!path || (text_equal(name, "csv") && (is_printed(path) || is_special(path))))
        return true;
    const char *obstacle = obstacle_to(settings, name, path);
    return !obstacle ||
           error_set(error, ERROR_USAGE, "cannot write %s: %s; name another file", path, obstacle);
}

static bool pour(const char *path, const Buffer *table, Error *error) {
    FILE *stream = fopen(path, "ae");
    bool poured = stream && fputs(buffer_text(table), stream) >= 0;
    return (stream && fclose(stream) == 0 && poured) ||
           error_system(error, "cannot write %s", path);
}

bool course_deliver_table(Invocation *invocation, const Buffer *table, Error *error) {
    const char *path = settings_get(&invocation->settings, "csv");
    if (path && !is_printed(path))
        return is_special(path) ? pour(path, table, error)
                                : file_replace(path, buffer_text(table), table->size, error);
    if (path) {
        buffer_release(&invocation->output);
        buffer_add(&invocation->output, buffer_text(table));
    }
    return true;
}
