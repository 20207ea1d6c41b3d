#include "cli/parse.h"

#include "process/threads.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_DEFAULT_JOBS = 8, MOST_JOBS = 1024, USUAL_BATCH = 1024, MOST_BATCH = 100000 };

bool parse_refuse(const char *name, const char *text, const char *wanted, Error *error) {
    return error_set(error, ERROR_USAGE, "--%s is '%.100s', but must be %s", name, text, wanted);
}

bool parse_number(const char *name, const char *text, long least, long most, long *number,
                  Error *error) {
    if (!text)
        return true;
    char *end;
    errno = 0;
    *number = strtol(text, &end, 10);
    if (!*end && !errno && *number >= least && *number <= most)
        return true;
    return error_set(error, ERROR_USAGE,
                     "--%s is '%.100s', but must be a whole number from %ld to %ld", name, text,
                     least, most);
}

bool parse_whole(const Settings *settings, const char *name, long least, long most, long *number,
                 Error *error) {
    return parse_number(name, settings_get(settings, name), least, most, number, error);
}

static bool refuse_name(const char *name, const char *text, const char *const *names, bool several,
                        Error *error) {
    Buffer wanted = {0};
    buffer_add(&wanted, several ? "some of " : "");
    int count = 0;
    while (names[count])
        count++;
    const char *last = several ? " and " : " or ";
    for (int i = 0; i < count; i++) {
        if (i > 0)
            buffer_add(&wanted, i + 1 < count ? ", " : last);
        buffer_add(&wanted, names[i]);
    }
    parse_refuse(name, text, wanted.data, error);
    buffer_release(&wanted);
    return false;
}

bool parse_one(const Settings *settings, const char *name, const char *const *names, int *index,
               Error *error) {
    const char *text = settings_get(settings, name);
    if (!text)
        return true;
    int found = text_index(text, names);
    if (found < 0)
        return refuse_name(name, text, names, false, error);
    *index = found;
    return true;
}

bool parse_some(const Settings *settings, const char *name, const char *const *names,
                unsigned *bits, Error *error) {
    Strings lists = {0}, words = {0};
    settings_get_all(settings, name, &lists);
    for (int i = 0; i < lists.count; i++)
        strings_split(&words, lists.items[i], ", +\t");
    bool read = true;
    if (words.count)
        *bits = 0;
    for (int i = 0; read && i < words.count; i++) {
        int bit = text_index(words.items[i], names);
        if (bit >= 0)
            *bits |= 1U << bit;
        else
            read = refuse_name(name, words.items[i], names, true, error);
    }
    strings_release(&words);
    strings_release(&lists);
    return read;
}

bool parse_jobs(const Settings *settings, int *jobs, Error *error) {
    long wanted = MOST_DEFAULT_JOBS;
    if (!parse_whole(settings, "jobs", 1, MOST_JOBS, &wanted, error))
        return false;
    // Two workers on one core would disturb each other's timings.
    *jobs = wanted < workers_available() ? (int)wanted : workers_available();
    return true;
}

bool parse_cluster(const Settings *settings, bool lenient, ClusterOptions *options, Error *error) {
    int engine = ENGINE_LOCAL;
    long port = DEFAULT_PORT, batch = USUAL_BATCH, jobs = MOST_DEFAULT_JOBS;
    if (!parse_one(settings, "cluster", engine_names, &engine, error))
        return false;
    if (!parse_whole(settings, "port", 1, UINT16_MAX, &port, error))
        return false;
    if (!parse_whole(settings, "batch", 1, MOST_BATCH, &batch, error))
        return false;
    if (!parse_whole(settings, "jobs", 1, MOST_JOBS, &jobs, error))
        return false;
    // This machine's cores limit only the local engine.
    if (engine == ENGINE_LOCAL && jobs > workers_available())
        jobs = workers_available();
    *options = (ClusterOptions){.wanted = settings_get(settings, "cluster") != NULL,
                                .engine = (Engine)engine,
                                .port = (int)port,
                                .password = settings_get(settings, "password"),
                                .jobs = (int)jobs,
                                .batch = (int)batch,
                                .lenient = lenient};
    settings_get_all(settings, "send", &options->sent);
    strings_add_all(&options->settings, &settings->pairs);
    return true;
}

bool parse_seed(const Settings *settings, uint64_t *seed, Error *error) {
    long number = 1;
    if (!parse_whole(settings, "seed", 0, LONG_MAX, &number, error))
        return false;
    *seed = (uint64_t)number;
    return true;
}
