#include "policy/relay.h"

#include "base/memory.h"
#include "cluster/kit.h"
#include "policy/rows.h"

#include <stdlib.h>

struct Annex {
    Lab lab;
    Corpus corpus;
    Reward reward;
};

static bool has_same_programs(const Annex *annex, const Strings *brief, Error *error) {
    Hash home = 0;
    hash_parse(strings_value(brief, "programs"), &home);
    return corpus_hash(&annex->corpus) == home ||
           error_set(error, ERROR_PROJECT,
                     "it has not got all the programs; if a link leads to some, name their folder "
                     "by --send PATH");
}

Annex *annex_open(Setup setup, const Strings *brief, Error *error) {
    Annex *annex = memory_new(1, sizeof *annex);
    annex->reward = (Reward)text_index(strings_value(brief, "reward"), reward_names);
    setup.workers = 1;
    char *compiler = relay_compiler();
    bool opened = brief_compare(brief, "compiler", compiler, error) &&
                  corpus_read(strings_value(brief, "corpus"), &annex->corpus, error) &&
                  has_same_programs(annex, brief, error) && lab_open(&annex->lab, setup, error);
    free(compiler);
    if (opened)
        return annex;
    annex_close(annex);
    return NULL;
}

void annex_close(Annex *annex) {
    lab_close(&annex->lab);
    corpus_release(&annex->corpus);
    free(annex);
}

typedef struct {
    Annex *annex;
    Policy policy;
    Specimen *specimen;
    Game games[ROUND];
    int count;
} Visit;

static bool read_plans(const Tensors *task, Visit *visit) {
    const Corpus *corpus = &visit->annex->corpus;
    long specimen = tensors_number(task, "specimen", corpus->count - 1),
         count = tensors_number(task, "games", ROUND);
    char *at = (char *)tensors_text(task, "plans");
    Route routes[ROUND];
    if (specimen < 0 || count < 0 || !at ||
        !rows_get_routes(task, &visit->policy, routes, (int)count))
        return false;
    visit->specimen = &corpus->specimens[specimen];
    for (; visit->count < count; visit->count++) {
        Game *game = &visit->games[visit->count];
        game->route = routes[visit->count];
        game->scripted = strtol(at, &at, 10);
        game->chance = strtod(at, &at);
        game->random.state = strtoull(at, &at, 16);
    }
    return true;
}

static bool play(void *context, int job, Bench *bench, Error *error) {
    (void)job;
    Visit *visit = context;
    return games_play(visit->games, visit->count, &visit->policy, visit->annex->reward,
                      visit->specimen, visit->annex->corpus.count, bench, error);
}

static void write_answer(const Visit *visit, Buffer *answer) {
    Tensors tensors = {0};
    Route routes[ROUND];
    Episode episodes[ROUND];
    for (int i = 0; i < visit->count; i++) {
        routes[i] = visit->games[i].route;
        episodes[i] = visit->games[i].episode;
    }
    rows_put_routes(&tensors, routes, visit->count);
    rows_put_episodes(&tensors, &visit->policy, episodes, visit->count);
    // The second fails for a reason that is not UTF-8.
    if (visit->specimen->unusable) {
        tensors_put_text(&tensors, "unusable", "");
        tensors_put_text(&tensors, "unusable", visit->specimen->unusable);
    }
    tensors_print(&tensors, answer);
    tensors_release(&tensors);
}

bool annex_serve(Annex *annex, const Buffer *task, Buffer *answer, Error *error) {
    Tensors tensors;
    Visit visit = {annex};
    bool done =
        (tensors_parse(task, &tensors) && policy_get(&tensors, "task", &visit.policy, error) &&
         read_plans(&tensors, &visit)) ||
        error_set(error, ERROR_USAGE, "the task holds no policy and games");
    annex->lab.with_flow = visit.policy.observer.parts >> PART_FLOW & 1;
    done = done && lab_run(&annex->lab, 1, play, &visit, error);
    if (done)
        write_answer(&visit, answer);
    for (int i = 0; i < visit.count; i++)
        free(visit.games[i].episode.observations);
    policy_release(&visit.policy);
    tensors_release(&tensors);
    return done;
}
