#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/stop.h"
#include "policy/induction.h"
#include "policy/relay.h"

#include <math.h>
#include <stdlib.h>

const char *const reward_names[] = {"outcome", "steps", NULL};
const char *const aid_names[] = {"memory", "double-q", "n-step", "search", "repertoire", NULL};

enum { GREEDY_EVERY = 8 };

// Of the episodes, the share that vary a good route that is known, and the share over which random
// actions get rare.
static const double search_share = 0.5, exploring_share = 0.6, most_chance = 0.5,
                    least_chance = 0.1;
static const double updates_per_episode = 0.5, checkpoint_seconds = 120;

static bool has(const Course *course, Aid aid) {
    return !(course->without >> aid & 1);
}

double stretch_gain(const Stretch *stretch) {
    return stretch->greedy > 0 ? exp((double)stretch->gains / stretch->greedy) : NAN;
}

double stretch_loss(const Stretch *stretch) {
    return stretch->updates > 0 ? stretch->losses / stretch->updates : NAN;
}

void training_start_agent(Training *training) {
    const Course *course = training->course;
    Lesson lesson = {course->steps,
                     .capacity = 20000,
                     .batch = 32,
                     .refresh = 100,
                     .rate = 1e-3F,
                     .discount = course->reward == REWARD_STEPS ? 0.9F : 1,
                     .knee = 2,
                     .double_q = has(course, AID_DOUBLE_Q),
                     .trace = has(course, AID_MANY_STEPS) ? 0.5F : 0,
                     .updates = (int)(updates_per_episode * course->episodes)};
    agent_init(&training->agent, training->policy.network.shape, lesson, NULL);
    network_copy(&training->agent.network, &training->policy.network);
    network_copy(&training->agent.target, &training->policy.network);
}

typedef struct {
    Training *training;
    Game games[ROUND];                   // by sitting
    int specimens[ROUND], places[ROUND]; // of each game, as they were drawn; the second in `games`
    int count;
    Sitting sittings[ROUND];
    int sitting_count;
    Stretch *stretch;
} Round;

static void plan_game(const Training *training, int specimen, long draw, Game *game) {
    const Course *course = training->course;
    *game = (Game){.random = {hash_number(course->seed, (uint64_t)draw)}};
    if (!random_below(&game->random, GREEDY_EVERY))
        return;
    double progress = (double)training->policy.episodes / course->episodes;
    game->chance = fmax(least_chance, most_chance * (1 - progress / exploring_share));
    game->scripted = has(course, AID_SEARCH) && random_unit(&game->random) < search_share;
    if (!game->scripted)
        return;
    // Its own best route, varied; or that of another program, which has gained most of two.
    const Route *one = &training->bests[random_below(&game->random, training->count)],
                *other = &training->bests[random_below(&game->random, training->count)],
                *own = &training->bests[specimen];
    const Route *taken = own->gain > 0 && random_below(&game->random, 2) ? own
                         : one->gain > other->gain                       ? one
                                                                         : other;
    game->route = taken->gain > 0 ? *taken : (Route){{ACTION_ALL}, 1};
    if (taken == own || taken->gain <= 0 || random_below(&game->random, 2))
        game->route = route_vary(game->route, &training->policy, &game->random);
}

// Each update's batch depends on its number alone.
static void learn(Round *round) {
    Training *training = round->training;
    Agent *agent = &training->agent;
    while (agent->adam.steps < (int)(updates_per_episode * agent->seen)) {
        Random random = {hash_number(~training->course->seed, (uint64_t)agent->adam.steps)};
        round->stretch->losses += (float)agent_learn(agent, &random);
        round->stretch->updates++;
    }
}

static bool work(void *context, int job, Bench *bench, Error *error) {
    Round *round = context;
    Training *training = round->training;
    if (job == 0) {
        learn(round);
        return true;
    }
    const Sitting *sitting = &round->sittings[job - 1];
    return sitting->done ||
           games_play(sitting->games, sitting->count, &training->policy, training->course->reward,
                      sitting->specimen, training->count, bench, error);
}

// Programs are drawn in turn, so a program's games lie as many draws apart as there are programs.
static void plan_round(Round *round) {
    Training *training = round->training;
    round->sitting_count = round->count < training->count ? round->count : training->count;
    for (int first = 0, place = 0; first < round->sitting_count; first++) {
        int specimen = (int)((training->draws + first) % training->count);
        Sitting *sitting = &round->sittings[first];
        *sitting = (Sitting){training->specimens[specimen], &round->games[place]};
        for (int i = first; i < round->count; i += training->count, sitting->count++) {
            round->specimens[i] = specimen;
            round->places[i] = place;
            plan_game(training, specimen, training->draws + i, &round->games[place++]);
        }
    }
}

// Home learns while the workers play, and then plays what they could not.
static bool play_abroad(Round *round, Error *error) {
    Training *training = round->training;
    if (!relay_send(training, round->sittings, round->sitting_count, error))
        return false;
    learn(round);
    return relay_collect(training, round->sittings, round->sitting_count, error);
}

static void take_game(Round *round, int index) {
    Training *training = round->training;
    Game *game = &round->games[round->places[index]];
    Route *best = &training->bests[round->specimens[index]];
    training->policy.episodes++;
    training->policy.programs += !best->length;
    if (!best->length)
        *best = (Route){{ACTION_ALL}, 1};
    if (game->route.length && game->route.gain > best->gain)
        *best = game->route;
    round->stretch->failures += game->failed;
    if (game->chance == 0 && !game->failed) {
        round->stretch->greedy++;
        round->stretch->gains += game->route.gain;
        round->stretch->wins += game->route.gain > 0;
    }
    if (game->episode.length) {
        agent_remember(&training->agent, &game->episode);
        game->episode.observations = NULL;
    }
}

static Stretch *present_stretch(Training *training) {
    return &training->record
                .curve[training->policy.episodes * CURVE_POINTS / training->course->episodes];
}

static void announce(Training *training, Stretch *stretch) {
    long episodes = training->policy.episodes;
    stretch->episodes = (float)episodes;
    progress_standing("%ld of %d episodes", episodes, training->course->episodes);
    if (stretch != present_stretch(training) && stretch->greedy > 0)
        progress_note("%ld episodes: greedy orders gain %.3f×, and %.0f%% of them beat clang's",
                      episodes, stretch_gain(stretch), 100 * stretch->wins / stretch->greedy);
}

// A round that fails leaves no trace but the updates, which a resumed training then has behind it.
static bool play_round(Training *training, Error *error) {
    Round round = {
        training,
        .count = (int)fmin(ROUND, (double)(training->course->episodes - training->policy.episodes)),
        .stretch = present_stretch(training)};
    plan_round(&round);
    bool done = (!training->relay || play_abroad(&round, error)) &&
                lab_run(training->lab, 1 + round.sitting_count, work, &round, error);
    for (int i = 0; i < round.count; i++) {
        Game *game = &round.games[round.places[i]];
        if (done && game->played)
            take_game(&round, i);
        free(game->episode.observations);
    }
    if (!done)
        return false;
    training->draws += round.count;
    network_copy(&training->policy.network, &training->agent.network);
    announce(training, round.stretch);
    return true;
}

static bool any_usable(const Training *training) {
    for (int i = 0; i < training->count; i++)
        if (!training->specimens[i]->unusable)
            return true;
    return false;
}

static bool save(const Training *training, const char *checkpoint, Error *error) {
    bool saved = checkpoint_save(training, checkpoint, error);
    if (saved && training->relay)
        relay_forget(training->relay);
    return saved;
}

// What the workers have played is found again only by a training that starts from the same network.
static bool play_all(Training *training, const Corpus *corpus, const char *checkpoint,
                     Error *error) {
    progress_phase("training");
    bool done = !training->course->cluster || (checkpoint_save(training, checkpoint, error) &&
                                               relay_open(training, corpus, checkpoint, error));
    for (double saved = clock_now();
         done && training->policy.episodes < training->course->episodes && any_usable(training);) {
        done = play_round(training, error);
        if (done && checkpoint && clock_now() - saved > checkpoint_seconds) {
            done = save(training, checkpoint, error);
            saved = clock_now();
        }
    }
    done = done && (!training->relay || save(training, checkpoint, error));
    relay_close(training->relay, !done);
    if (done) {
        learn(&(Round){training, .stretch = &(Stretch){0}});
        network_copy(&training->policy.network, &training->agent.network);
        done = !has(training->course, AID_REPERTOIRE) || repertoire_choose(training, error);
    }
    Error unsaved;
    if (!done && checkpoint && checkpoint_save(training, checkpoint, &unsaved))
        error_note(error, "%ld episodes are kept in %s; the same command goes on from there.",
                   training->policy.episodes, checkpoint);
    return done;
}

static bool begin(Training *training, Error *error) {
    const Course *course = training->course;
    Policy *policy = &training->policy;
    if (!induction_run(training->lab, training->specimens, training->count, course, policy, error))
        return false;
    Shape shape = {policy->observer.size + policy->actions.count, course->width, course->width,
                   policy->actions.count, !has(course, AID_MEMORY)};
    network_init(&policy->network, shape, &(Random){course->seed});
    training_start_agent(training);
    return true;
}

static void enrol(Training *training, Corpus *corpus, const char *left_out) {
    Random random = {training->course->seed};
    for (Specimen *specimen = corpus->specimens; specimen < corpus->specimens + corpus->count;
         specimen++) {
        if (text_equal(specimen->project, left_out))
            continue;
        Specimen **last = APPEND(training->specimens, training->count);
        Specimen **place = &training->specimens[random_below(&random, training->count)];
        *last = *place;
        *place = specimen;
    }
    training->bests = memory_new((size_t)training->count, sizeof(Route));
}

static Hash identify(const Lab *lab, const Corpus *corpus, const Course *course) {
    const uint64_t numbers[] = {
        lab->setup.cost,         course->parts,           course->space,
        course->reward,          course->without,         (uint64_t)course->episodes,
        (uint64_t)course->steps, (uint64_t)course->width, course->seed};
    Hash hash = hash_text(hash_text(corpus_hash(corpus), lab->setup.flags), lab->setup.args);
    return hash_bytes(hash_text(hash, lab->stock.late), numbers, sizeof numbers);
}

bool train_policy(Lab *lab, Corpus *corpus, const Course *course, const char *left_out,
                  const char *checkpoint, Policy *policy, Record *record, Error *error) {
    Training training = {lab, course, identify(lab, corpus, course)};
    lab->with_flow = course->parts >> PART_FLOW & 1;
    enrol(&training, corpus, left_out);
    bool resumes = checkpoint && file_exists(checkpoint);
    bool done = resumes ? checkpoint_load(&training, checkpoint, error) : begin(&training, error);
    training.record.resumed = training.policy.episodes;
    if (done && resumes)
        progress_note("going on after %ld episodes", training.policy.episodes);
    done = done && play_all(&training, corpus, checkpoint, error) &&
           (any_usable(&training) || corpus_refuse(corpus, error));
    *policy = training.policy;
    *record = training.record;
    agent_release(&training.agent);
    free(training.bests);
    free((void *)training.specimens);
    return done;
}
