// The sequences that won during the training are narrowed down by successive halving. Each stage
// has half the candidates of the one before and twice its programs. A candidate is ranked by what
// it adds to those ranked above it.
#include "train/portfolio.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CANDIDATES = 48, STAGES = 3, GREEDY = 0 };

// Winners with more than this log gain become candidates first.
static const float clear_gain = 0.01F;

typedef struct {
    ActionSequence sequence;
    float *rewards; // for each program; 0 for a loss, since clang's own order is always there
} PortfolioCandidate;

typedef struct {
    Training *training;
    PortfolioCandidate candidates[1 + CANDIDATES]; // GREEDY, and then the best first
    int count;
    int played; // the programs played before the present stage
} HalvingState;

static bool is_candidate(const HalvingState *halving, const ActionSequence *sequence) {
    for (int i = 0; i < halving->count; i++) {
        const ActionSequence *other = &halving->candidates[i].sequence;
        if (other->length == sequence->length &&
            !memcmp(other->actions, sequence->actions, (size_t)sequence->length * sizeof(int)))
            return true;
    }
    return false;
}

static void add_candidate(HalvingState *halving, ActionSequence sequence) {
    halving->candidates[halving->count++] = (PortfolioCandidate){
        .sequence = sequence,
        .rewards = memory_new((size_t)halving->training->count, sizeof(float))};
}

// Candidates come from the last programs, because the stages start with the first ones.
static void add_winners(HalvingState *halving, float least_gain) {
    const Training *training = halving->training;
    for (int i = training->count - 1; i >= 0 && halving->count <= CANDIDATES; i--)
        if (training->best_sequences[i].gain > least_gain &&
            !is_candidate(halving, &training->best_sequences[i]))
            add_candidate(halving, training->best_sequences[i]);
}

static bool play_program(void *context, int job, PoolWorker *worker, Error *error) {
    HalvingState *halving = context;
    int index = halving->played + job;
    CorpusProgram *program = halving->training->programs[index];
    Environment environment = {.pool_worker = worker, .corpus_program = program};
    progress_search_status("%d programs", index);
    bool done = corpus_program_prepare(program, worker, error);
    for (int i = 0; done && !program->unusable && i < halving->count; i++) {
        Rollout rollout = {.scripted = i != GREEDY, .sequence = halving->candidates[i].sequence};
        done =
            rollout_play(&rollout, &halving->training->policy, REWARD_OUTCOME, &environment, error);
        halving->candidates[i].rewards[index] = fmaxf(0, outcome_reward(rollout.sequence.gain));
        free(rollout.episode.observations);
    }
    environment_release(&environment);
    state_cache_release(&program->cache);
    return done;
}

// A small share of the candidate's own reward breaks ties between those that add nothing.
static double added_reward(const PortfolioCandidate *candidate, const float *reached,
                           int program_count) {
    double sum = 0;
    for (int i = 0; i < program_count; i++)
        sum += fmaxf(0, candidate->rewards[i] - reached[i]) + 0.01 * candidate->rewards[i];
    return sum;
}

static void keep_best(HalvingState *halving, int most) {
    PortfolioCandidate *candidates = halving->candidates;
    float *reached = memory_new((size_t)halving->played, sizeof *reached);
    for (int place = 1; place < halving->count; place++) {
        for (int i = 0; i < halving->played; i++)
            reached[i] = fmaxf(reached[i], candidates[place - 1].rewards[i]);
        int best = place;
        for (int i = place + 1; i < halving->count; i++)
            if (added_reward(&candidates[i], reached, halving->played) >
                added_reward(&candidates[best], reached, halving->played))
                best = i;
        SWAP(candidates[place], candidates[best]);
    }
    while (halving->count > 1 + most)
        free(halving->candidates[--halving->count].rewards);
    free(reached);
}

bool portfolio_choose(Training *training, Error *error) {
    HalvingState halving = {.training = training};
    add_candidate(&halving, (ActionSequence){0});
    add_winners(&halving, clear_gain);
    add_winners(&halving, 0);
    progress_phase("choosing the best fixed pass orders");
    bool done = true;
    for (int stage = 0; done && halving.count > 1 && stage < STAGES; stage++) {
        int program_count =
            (int)fmin((1 + training->train_options->episodes / (STAGES * CANDIDATES)) << stage,
                      training->count - halving.played);
        done = worker_pool_run(training->pool, program_count, play_program, &halving, error);
        halving.played += program_count;
        keep_best(&halving, stage + 1 < STAGES ? CANDIDATES >> (stage + 1) : MOST_PORTFOLIO);
    }
    for (int i = 0; i < halving.count; i++) {
        if (done && i != GREEDY)
            strings_adopt(
                &training->policy.portfolio,
                action_sequence_order(&halving.candidates[i].sequence, &training->policy));
        free(halving.candidates[i].rewards);
    }
    return done;
}
