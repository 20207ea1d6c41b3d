#include "cli/course.h"

#include "cli/words.h"
#include "policy/policy.h"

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
