// The network against finite differences, and the agent on a task that needs memory.
#include "ml/dqn.h"

#include "ml/transe.h"
#include "unit.h"
#include "util/memory.h"

#include <stdlib.h>

enum { STEPS = 4, EPISODES = 3, INPUTS = 5, OUTPUTS = 3, VALUES = STEPS * EPISODES * OUTPUTS };

typedef struct {
    Network network;
    Activations batch;
    float weights[VALUES]; // the loss is the weighted sum of the values
} Fixture;

static void fixture_init(Fixture *fixture, bool forgets) {
    Random random = {5};
    Shape shape = {
        .inputs = INPUTS, .hidden = 7, .memory = 6, .outputs = OUTPUTS, .forgets = forgets};
    network_init(&fixture->network, shape, NULL);
    activations_init(&fixture->batch, shape, STEPS, EPISODES);
    for (int i = 0; i < fixture->network.count; i++)
        fixture->network.parameters[i] = (float)(0.5 * random_normal(&random));
    for (int i = 0; i < STEPS * EPISODES * INPUTS; i++)
        fixture->batch.inputs[i] = (float)random_normal(&random);
    for (int i = 0; i < VALUES; i++)
        fixture->weights[i] = (float)random_normal(&random);
}

static void fixture_release(Fixture *fixture) {
    activations_release(&fixture->batch);
    network_release(&fixture->network);
}

static double loss_with(Fixture *fixture, int parameter, float nudge) {
    float kept = fixture->network.parameters[parameter];
    fixture->network.parameters[parameter] += nudge;
    network_forward(&fixture->network, &fixture->batch, 0, STEPS);
    fixture->network.parameters[parameter] = kept;
    double loss = 0;
    for (int i = 0; i < VALUES; i++)
        loss += (double)fixture->weights[i] * fixture->batch.values[i];
    return loss;
}

// A nudge that crosses a ReLU's kink spoils one side's difference, and then the other side counts.
static void check_gradient(bool forgets) {
    static const float nudge = 2e-3F;
    Fixture fixture;
    fixture_init(&fixture, forgets);
    Activations slopes;
    activations_init(&slopes, fixture.network.shape, STEPS, EPISODES);
    for (int i = 0; i < VALUES; i++)
        slopes.values[i] = fixture.weights[i];
    float *gradient = memory_new((size_t)fixture.network.count, sizeof *gradient);
    double middle = loss_with(&fixture, 0, 0);
    network_backward(&fixture.network, &fixture.batch, &slopes, gradient);
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        const Layer *about = &fixture.network.layers[layer];
        double largest = 0;
        for (int i = about->weights; i < about->biases + about->outputs; i++) {
            double above = (loss_with(&fixture, i, nudge) - middle) / nudge;
            double below = (middle - loss_with(&fixture, i, -nudge)) / nudge;
            double miss = fmin(fabs((above + below) / 2 - gradient[i]),
                               fmin(fabs(above - gradient[i]), fabs(below - gradient[i])));
            assert_near(miss, 0, 0.003 + 0.01 * fabsf(gradient[i]));
            largest = fmax(largest, fabsf(gradient[i]));
        }
        assert_true(forgets && layer == LAYER_RECALL ? largest == 0 : largest > 0.1);
    }
    free(gradient);
    activations_release(&slopes);
    fixture_release(&fixture);
}

TEST(the_gradient_of_every_parameter_agrees_with_finite_differences) {
    check_gradient(false);
    check_gradient(true);
}

TEST(stepping_through_an_episode_gives_what_the_whole_batch_does) {
    Fixture fixture;
    fixture_init(&fixture, false);
    network_forward(&fixture.network, &fixture.batch, 0, STEPS);
    Activations alone;
    activations_init(&alone, fixture.network.shape, STEPS, 1);
    for (int step = 0; step < STEPS; step++) {
        int row = step * EPISODES + 1;
        for (int i = 0; i < INPUTS; i++)
            alone.inputs[step * INPUTS + i] = fixture.batch.inputs[row * INPUTS + i];
        network_forward(&fixture.network, &alone, step, 1);
        for (int i = 0; i < OUTPUTS; i++)
            assert_near((double)alone.values[step * OUTPUTS + i],
                        fixture.batch.values[row * OUTPUTS + i], 1e-4);
    }
    activations_release(&alone);
    fixture_release(&fixture);
}

// By hand: the first step is the rate, against the gradient's sign; the second has the mean
// -0.11 / 0.19 over the root of 0.004999 / 0.001999.
TEST(adam_takes_the_steps_of_its_paper) {
    Adam adam;
    adam_init(&adam, 1);
    float parameter = 0;
    adam_step(&adam, 0.1F, (const float[]){1}, &parameter);
    assert_near(parameter, -0.1, 1e-5);
    adam_step(&adam, 0.1F, (const float[]){-2}, &parameter);
    assert_near(parameter, -0.1 + 0.1 * (0.11 / 0.19) / sqrt(0.004999 / 0.001999), 1e-5);
    adam_release(&adam);
}

// The first state shows a cue, and the last move must name it. In between only WAIT goes on, so the
// action before can carry no message.
enum { WAIT = 1, SAY_FIRST, SAY_SECOND, CUE_ACTIONS };
enum { CUE_STEPS = 4, CUE_OBSERVED = 2 };

// Exploring mostly waits, or few episodes would reach the last move.
static int explore(int step, Random *random) {
    if (step < CUE_STEPS - 1 && random_below(random, 4))
        return WAIT;
    return random_below(random, CUE_ACTIONS);
}

static bool play_cue(const Network *network, double chance, Random *random, Episode *episode) {
    int cue = SAY_FIRST + random_below(random, 2), action = STOP;
    *episode =
        (Episode){.observations = memory_new((size_t)CUE_STEPS * CUE_OBSERVED, sizeof(float))};
    Actor actor;
    actor_init(&actor, network);
    for (int step = 0; step < CUE_STEPS && (!step || action == WAIT); step++) {
        float *observation = episode->observations + (size_t)step * CUE_OBSERVED;
        if (step == 0)
            observation[0] = cue == SAY_FIRST ? 1 : -1;
        observation[1] = (float)step / (float)CUE_STEPS;
        action = best_action(actor_see(&actor, observation, action), CUE_ACTIONS);
        if (random_unit(random) < chance)
            action = explore(step, random);
        episode->actions[episode->length++] = action;
        episode->rewards[step] = step == CUE_STEPS - 1 && action == cue ? 1 : 0;
    }
    actor_release(&actor);
    return episode->rewards[CUE_STEPS - 1] > 0;
}

static int cues_named_of_200(bool forgets, bool extras) {
    Random random = {3};
    Dqn agent;
    Episode episode;
    Shape shape = {.inputs = CUE_OBSERVED + CUE_ACTIONS,
                   .hidden = 16,
                   .memory = 16,
                   .outputs = CUE_ACTIONS,
                   .forgets = forgets};
    DqnOptions lesson = {.steps = CUE_STEPS,
                         .capacity = 500,
                         .batch = 16,
                         .refresh = 20,
                         .rate = 0.005F,
                         .discount = 0.9F,
                         .huber_delta = 1,
                         .double_q = extras,
                         .trace = extras ? 0.5F : 0};
    dqn_init(&agent, shape, lesson, &random);
    for (int i = 0; i < 800; i++) {
        play_cue(&agent.network, 0.6, &random, &episode);
        dqn_remember(&agent, &episode);
        dqn_learn(&agent, &random);
    }
    int named = 0;
    for (int i = 0; i < 200; i++) {
        named += play_cue(&agent.network, 0, &random, &episode);
        free(episode.observations);
    }
    dqn_release(&agent);
    return named;
}

TEST(the_agent_remembers_a_cue_and_without_the_lstm_it_only_guesses) {
    assert_int_equal(cues_named_of_200(false, false), 200);
    assert_int_equal(cues_named_of_200(false, true), 200);
    assert_in_range(cues_named_of_200(true, true), 70, 130);
}

// Entities 0 and 1 take part in the same triplets, and so do 2 and 3.
TEST(transe_puts_entities_of_one_role_together) {
    enum { ENTITIES = 12, RELATIONS = 2, DIMENSIONS = 8 };
    double counts[ENTITIES][RELATIONS][ENTITIES] = {0};
    for (int head = 0; head < 4; head++) {
        counts[head][0][4 + head / 2] = 10;
        counts[head][1][6 + head / 2] = 10;
    }
    float vectors[ENTITIES][DIMENSIONS];
    Triplets triplets = {.entities = ENTITIES, .relations = RELATIONS, .counts = &counts[0][0][0]};
    double nearer = transe_train(&triplets, DIMENSIONS, &(Random){1}, &vectors[0][0]);
    double alike = 0, unlike = 0;
    for (int i = 0; i < DIMENSIONS; i++) {
        alike += vectors[0][i] * vectors[1][i];
        unlike += vectors[0][i] * vectors[2][i];
    }
    assert_true(nearer > 0.8 && alike > unlike + 0.3);
}

RUN_TESTS(CASE(the_gradient_of_every_parameter_agrees_with_finite_differences),
          CASE(stepping_through_an_episode_gives_what_the_whole_batch_does),
          CASE(adam_takes_the_steps_of_its_paper),
          CASE(the_agent_remembers_a_cue_and_without_the_lstm_it_only_guesses),
          CASE(transe_puts_entities_of_one_role_together))
