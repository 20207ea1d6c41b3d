#include "train/remote.h"

#include "cluster/coordinator.h"
#include "toolchain/compiler.h"
#include "toolchain/response_file.h"
#include "train/serialise.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct RemoteTraining {
    Cluster *cluster;
    const Corpus *corpus;
    char *folder, *kept;
    Hash tasks[ROUND]; // of this round's sittings
    bool warned;
};

char *remote_training_compiler(void) {
    Compiler compiler;
    Error ignored;
    return text_copy(compiler_identify(CLANG, &compiler, &ignored) ? compiler.name : "missing");
}

// What a flag or an argument names is sent too, unless it lies where every machine has its own.
static void add_named(const CorpusProgram *corpus_program, const char *word, Strings *members) {
    static const char *const prefixes[] = {"-I", "-L", "-isystem", "-iquote", "-include", "@", "<"};
    for (int i = 0; i < COUNT(prefixes); i++)
        if (text_starts(word, prefixes[i]))
            word += strlen(prefixes[i]);
    char *here = path_current(), *found = corpus_program_find(corpus_program, word);
    char *path = *word ? realpath(found ? found : word, NULL) : NULL;
    if (path && (*word != '/' || path_within(here, path)))
        strings_add(members, path);
    free(path);
    free(found);
    free(here);
}

static void add_corpus_program(const CorpusProgram *corpus_program, const PoolOptions *setup,
                               Strings *members) {
    Strings words = {0};
    Error ignored;
    response_split(setup->flags ? setup->flags : "", &words);
    corpus_program_words(corpus_program, ".flags", NULL, &words, &ignored);
    corpus_program_words(corpus_program, ".link", NULL, &words, &ignored);
    corpus_program_words(corpus_program, ".args", setup->args, &words, &ignored);
    char *target = realpath(corpus_program->path, NULL);
    if (target && !text_equal(target, corpus_program->path))
        strings_add(members, target);
    for (int i = 0; i < words.count; i++)
        add_named(corpus_program, words.items[i], members);
    free(target);
    strings_release(&words);
}

static Bundle make_bundle(const Training *training, const RemoteTraining *relay,
                          const char *checkpoint) {
    const Corpus *corpus = relay->corpus;
    const CorpusProgram *first = corpus->corpus_programs;
    char *root = text_slice(first->path, strlen(first->path) - strlen(first->name) - 1),
         *compiler = remote_training_compiler(),
         *programs = text_format(HASH_FORMAT, corpus_hash(corpus)), *here = path_current();
    Bundle bundle = {TRAINING_TRADE};
    strings_add(&bundle.members, root);
    for (int i = 0; i < corpus->count; i++)
        add_corpus_program(&corpus->corpus_programs[i], &training->pool->setup, &bundle.members);
    strings_add(&bundle.left_out, relay->folder);
    strings_adopt(&bundle.left_out, path_resolve(here, checkpoint));
    strings_add_each(&bundle.notes, "corpus", root, "programs", programs, "compiler", compiler,
                     "reward", reward_names[training->train_options->reward], NULL);
    free(here);
    free(programs);
    free(compiler);
    free(root);
    return bundle;
}

static char *kept_path(const RemoteTraining *relay, Hash task) {
    return text_format("%s/" HASH_FORMAT, relay->kept, task);
}

static Hash hash_of(const Buffer *task) {
    return hash_bytes(0, buffer_text(task), task->size);
}

static bool keep_answer(const RemoteTraining *relay, const Received *delivery, Error *error) {
    char *path = kept_path(relay, hash_of(&delivery->task.body));
    const Buffer *answer = &delivery->answer.body;
    bool kept = delivery->kind != RECEIVED_ANSWER ||
                file_write(path, buffer_text(answer), answer->size, error);
    if (kept)
        cluster_settle(relay->cluster);
    free(path);
    return kept;
}

bool remote_training_open(Training *training, const Corpus *corpus, const char *checkpoint,
                          Error *error) {
    RemoteTraining *relay = training->relay = memory_new(1, sizeof *relay);
    char *here = path_current(), *name = text_format("%s.cluster", checkpoint);
    *relay = (RemoteTraining){.corpus = corpus, .folder = path_resolve(here, name)};
    relay->kept = path_join(relay->folder, "answers");
    char *tasks = path_join(relay->folder, "tasks");
    Bundle bundle = make_bundle(training, relay, checkpoint);
    if (folder_make(relay->kept, error))
        relay->cluster = cluster_open(training->train_options->cluster, &bundle, tasks, error);
    bundle_release(&bundle);
    free(tasks);
    free(name);
    free(here);
    bool going = relay->cluster != NULL;
    while (going && !cluster_has_room(relay->cluster)) {
        const Received *delivery = cluster_receive(relay->cluster, false, error);
        going =
            delivery && (delivery->kind <= RECEIVED_IDLE || keep_answer(relay, delivery, error));
    }
    return going;
}

void remote_training_close(RemoteTraining *relay, bool keep) {
    if (!relay)
        return;
    cluster_close(relay->cluster, keep);
    if (!keep)
        file_remove(relay->folder);
    free(relay->kept);
    free(relay->folder);
    free(relay);
}

void remote_training_forget(const RemoteTraining *relay) {
    Error ignored;
    file_remove(relay->kept);
    folder_make(relay->kept, &ignored);
}

static void write_task(const Training *training, const RolloutBatch *rollout_batch, Buffer *task) {
    Tensors tensors = {0};
    ActionSequence routes[ROUND];
    Buffer plans = {0};
    for (int i = 0; i < rollout_batch->count; i++) {
        const Rollout *game = &rollout_batch->games[i];
        routes[i] = game->route;
        buffer_format(&plans, "%d %a " HASH_FORMAT " ", game->scripted, game->chance,
                      game->random.state);
    }
    policy_put(&training->policy, &tensors);
    serialise_sequences(&tensors, routes, rollout_batch->count);
    tensors_put_text(&tensors, "plans", plans.data);
    tensors_put_number(&tensors, "games", rollout_batch->count);
    tensors_put_number(&tensors, "specimen",
                       rollout_batch->corpus_program - training->relay->corpus->corpus_programs);
    tensors_put_number(&tensors, "training", (long)(training->identity >> 1));
    tensors_print(&tensors, task);
    buffer_release(&plans);
    tensors_release(&tensors);
}

// One number that is none would spoil the network for good.
static bool can_be_learned(const Episode *episode, const ActionSequence *route,
                           const Policy *policy) {
    bool sound = !isnan(route->gain) && route->gain < INFINITY;
    for (int i = 0; i < episode->length; i++)
        sound = sound && isfinite(episode->rewards[i]) && !isinf(episode->stop_rewards[i]);
    for (int i = 0; i < episode->length * policy->observer.size; i++)
        sound = sound && isfinite(episode->observations[i]);
    return sound;
}

static bool take_games(const Tensors *tensors, const Policy *policy, RolloutBatch *rollout_batch) {
    ActionSequence routes[ROUND];
    Episode episodes[ROUND] = {0};
    bool sound = deserialise_sequences(tensors, policy, routes, rollout_batch->count) &&
                 deserialise_episodes(tensors, policy, episodes, rollout_batch->count);
    for (int i = 0; sound && i < rollout_batch->count; i++)
        sound = can_be_learned(&episodes[i], &routes[i], policy);
    for (int i = 0; i < rollout_batch->count; i++) {
        Rollout *game = &rollout_batch->games[i];
        if (!sound) {
            free(episodes[i].observations);
            continue;
        }
        game->route = routes[i];
        game->episode = episodes[i];
        game->played = true;
        game->failed = isinf(routes[i].gain);
    }
    return rollout_batch->done = sound;
}

// Home finds out for itself whether a program that a worker cannot use is unusable.
static bool take_answer(Training *training, const Buffer *answer, RolloutBatch *rollout_batch) {
    Tensors tensors;
    bool whole = tensors_parse(answer, &tensors) && tensors_are_whole(&tensors);
    char *unusable = whole && tensors_text(&tensors, "unusable")
                         ? text_copy(tensors_text(&tensors, "unusable"))
                         : NULL;
    if (unusable && !training->relay->warned) {
        envelope_sanitise(unusable);
        progress_warn("a worker cannot use %s, so it is tried here: %.500s\n"
                      "  If it lacks a file, name that by --send PATH.",
                      rollout_batch->corpus_program->name, unusable);
        training->relay->warned = true;
    }
    bool sound = unusable || (whole && take_games(&tensors, &training->policy, rollout_batch));
    free(unusable);
    tensors_release(&tensors);
    return sound;
}

bool remote_training_send(Training *training, RolloutBatch *sittings, int count, Error *error) {
    RemoteTraining *relay = training->relay;
    bool sent = true;
    for (int i = 0; sent && i < count; i++) {
        Buffer task = {0}, answer = {0};
        write_task(training, &sittings[i], &task);
        relay->tasks[i] = hash_of(&task);
        char *path = kept_path(relay, relay->tasks[i]);
        Error ignored;
        bool known = sittings[i].corpus_program->unusable ||
                     (file_read(path, ENVELOPE_LIMIT, &answer, &ignored) &&
                      take_answer(training, &answer, &sittings[i]));
        sent = known || cluster_send(relay->cluster, &task, error);
        free(path);
        buffer_release(&answer);
        buffer_release(&task);
    }
    return sent;
}

bool remote_training_collect(Training *training, RolloutBatch *sittings, int count, Error *error) {
    RemoteTraining *relay = training->relay;
    for (bool going = true; going;) {
        const Received *delivery = cluster_receive(relay->cluster, true, error);
        if (!delivery || delivery->kind == RECEIVED_IDLE)
            return delivery != NULL;
        if (delivery->kind != RECEIVED_ANSWER)
            continue;
        Hash task = hash_of(&delivery->task.body);
        int i = 0;
        while (i < count && relay->tasks[i] != task)
            i++;
        going = i == count || take_answer(training, &delivery->answer.body, &sittings[i])
                    ? keep_answer(relay, delivery, error)
                    : cluster_reject(relay->cluster, "it holds no episodes to learn from", error);
    }
    return false;
}
