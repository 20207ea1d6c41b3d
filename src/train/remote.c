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
    Hash tasks[ROUND_SIZE]; // of this round's batches
    bool warned;
};

char *remote_training_compiler(void) {
    Compiler compiler;
    Error ignored;
    if (!compiler_identify(CLANG, &compiler, &ignored))
        return text_copy("missing");
    return text_copy(compiler.name);
}

// A file that a flag or an argument names is sent too, unless it has an absolute path outside the
// working folder, where each machine has its own.
static void add_named_file(const CorpusProgram *program, const char *word, Strings *members) {
    static const char *const prefixes[] = {"-I", "-L", "-isystem", "-iquote", "-include", "@", "<"};
    for (int i = 0; i < COUNT(prefixes); i++)
        if (text_starts(word, prefixes[i]))
            word += strlen(prefixes[i]);
    char *here = path_current(), *found = corpus_program_find(program, word);
    char *path = NULL;
    if (*word)
        path = realpath(found ? found : word, NULL);
    if (path && (*word != '/' || path_within(here, path)))
        strings_add(members, path);
    free(path);
    free(found);
    free(here);
}

static void add_corpus_program(const CorpusProgram *program, const PoolOptions *setup,
                               Strings *members) {
    Strings words = {0};
    Error ignored;
    response_split(setup->flags ? setup->flags : "", &words);
    corpus_program_words(program, ".flags", NULL, &words, &ignored);
    corpus_program_words(program, ".link", NULL, &words, &ignored);
    corpus_program_words(program, ".args", setup->args, &words, &ignored);
    char *target = realpath(program->path, NULL);
    if (target && !text_equal(target, program->path))
        strings_add(members, target);
    for (int i = 0; i < words.count; i++)
        add_named_file(program, words.items[i], members);
    free(target);
    strings_release(&words);
}

static Bundle make_bundle(const Training *training, const RemoteTraining *remote,
                          const char *checkpoint) {
    const Corpus *corpus = remote->corpus;
    const CorpusProgram *first = corpus->corpus_programs;
    char *root = text_slice(first->path, strlen(first->path) - strlen(first->name) - 1);
    char *compiler = remote_training_compiler();
    char *hash = text_format(HASH_FORMAT, corpus_hash(corpus));
    char *here = path_current();
    Bundle bundle = {.job_kind = TRAINING_JOB};
    strings_add(&bundle.members, root);
    for (int i = 0; i < corpus->count; i++)
        add_corpus_program(&corpus->corpus_programs[i], &training->pool->setup, &bundle.members);
    strings_add(&bundle.left_out, remote->folder);
    strings_adopt(&bundle.left_out, path_resolve(here, checkpoint));
    strings_add_each(&bundle.notes, "corpus", root, "programs", hash, "compiler", compiler,
                     "reward", reward_names[training->train_options->reward], NULL);
    free(here);
    free(hash);
    free(compiler);
    free(root);
    return bundle;
}

static char *kept_path(const RemoteTraining *remote, Hash task) {
    return text_format("%s/" HASH_FORMAT, remote->kept, task);
}

static Hash hash_of(const Buffer *task) {
    return hash_bytes(0, buffer_text(task), task->size);
}

static bool keep_answer(const RemoteTraining *remote, const Received *received, Error *error) {
    char *path = kept_path(remote, hash_of(&received->task.body));
    const Buffer *answer = &received->answer.body;
    bool kept = true;
    if (received->kind == RECEIVED_ANSWER)
        kept = file_write(path, buffer_text(answer), answer->size, error);
    if (kept)
        cluster_settle(remote->cluster);
    free(path);
    return kept;
}

static bool keep_earlier_answers(const RemoteTraining *remote, Error *error) {
    while (!cluster_has_room(remote->cluster)) {
        const Received *received = cluster_receive(remote->cluster, false, error);
        if (!received)
            return false;
        if (received->kind == RECEIVED_NONE || received->kind == RECEIVED_IDLE)
            continue;
        if (!keep_answer(remote, received, error))
            return false;
    }
    return true;
}

bool remote_training_open(Training *training, const Corpus *corpus, const char *checkpoint,
                          Error *error) {
    RemoteTraining *remote = memory_new(1, sizeof *remote);
    training->remote = remote;
    char *here = path_current(), *name = text_format("%s.cluster", checkpoint);
    *remote = (RemoteTraining){.corpus = corpus, .folder = path_resolve(here, name)};
    remote->kept = path_join(remote->folder, "answers");
    char *tasks = path_join(remote->folder, "tasks");
    Bundle bundle = make_bundle(training, remote, checkpoint);
    if (folder_make(remote->kept, error))
        remote->cluster = cluster_open(training->train_options->cluster, &bundle, tasks, error);
    bundle_release(&bundle);
    free(tasks);
    free(name);
    free(here);
    if (!remote->cluster)
        return false;
    return keep_earlier_answers(remote, error);
}

void remote_training_close(RemoteTraining *remote, bool keep) {
    if (!remote)
        return;
    cluster_close(remote->cluster, keep);
    if (!keep)
        file_remove(remote->folder);
    free(remote->kept);
    free(remote->folder);
    free(remote);
}

void remote_training_forget(const RemoteTraining *remote) {
    Error ignored;
    file_remove(remote->kept);
    folder_make(remote->kept, &ignored);
}

static void write_task(const Training *training, const RolloutBatch *batch, Buffer *task) {
    Tensors tensors = {0};
    ActionSequence sequences[ROUND_SIZE];
    Buffer plans = {0};
    for (int i = 0; i < batch->count; i++) {
        const Rollout *rollout = &batch->rollouts[i];
        sequences[i] = rollout->sequence;
        buffer_format(&plans, "%d %a " HASH_FORMAT " ", rollout->scripted, rollout->chance,
                      rollout->random.state);
    }
    policy_put(&training->policy, &tensors);
    serialise_sequences(&tensors, sequences, batch->count);
    tensors_put_text(&tensors, "plans", plans.data);
    tensors_put_number(&tensors, "games", batch->count);
    tensors_put_number(&tensors, "specimen",
                       batch->program - training->remote->corpus->corpus_programs);
    tensors_put_number(&tensors, "training", (long)(training->identity >> 1));
    tensors_print(&tensors, task);
    buffer_release(&plans);
    tensors_release(&tensors);
}

// A single NaN or infinity would ruin the network for good.
static bool can_be_learned(const Episode *episode, const ActionSequence *sequence,
                           const Policy *policy) {
    if (isnan(sequence->gain) || sequence->gain == INFINITY)
        return false;
    for (int i = 0; i < episode->length; i++)
        if (!isfinite(episode->rewards[i]) || isinf(episode->stop_rewards[i]))
            return false;
    for (int i = 0; i < episode->length * policy->observer.size; i++)
        if (!isfinite(episode->observations[i]))
            return false;
    return true;
}

static bool take_rollouts(const Tensors *tensors, const Policy *policy, RolloutBatch *batch) {
    ActionSequence sequences[ROUND_SIZE];
    Episode episodes[ROUND_SIZE] = {0};
    bool valid = deserialise_sequences(tensors, policy, sequences, batch->count);
    if (valid)
        valid = deserialise_episodes(tensors, policy, episodes, batch->count);
    for (int i = 0; valid && i < batch->count; i++)
        valid = can_be_learned(&episodes[i], &sequences[i], policy);
    for (int i = 0; i < batch->count; i++) {
        Rollout *rollout = &batch->rollouts[i];
        if (!valid) {
            free(episodes[i].observations);
            continue;
        }
        rollout->sequence = sequences[i];
        rollout->episode = episodes[i];
        rollout->played = true;
        rollout->failed = isinf(sequences[i].gain);
    }
    batch->done = valid;
    return valid;
}

static void warn_of_unusable(RemoteTraining *remote, const CorpusProgram *program,
                             const char *reason) {
    if (remote->warned)
        return;
    char *printable = text_copy(reason);
    envelope_sanitise(printable);
    progress_warn("a worker cannot use %s, so it is tried here: %.500s\n"
                  "  If it lacks a file, name that by --send PATH.",
                  program->name, printable);
    free(printable);
    remote->warned = true;
}

// Returns false for a malformed answer. If the worker could not use the program, the batch is left
// for the coordinator to try.
static bool take_answer(Training *training, const Buffer *answer, RolloutBatch *batch) {
    Tensors tensors;
    bool valid = tensors_parse(answer, &tensors) && tensors_checksum_matches(&tensors);
    if (valid) {
        const char *unusable = tensors_text(&tensors, "unusable");
        if (unusable)
            warn_of_unusable(training->remote, batch->program, unusable);
        else
            valid = take_rollouts(&tensors, &training->policy, batch);
    }
    tensors_release(&tensors);
    return valid;
}

static bool take_kept_answer(Training *training, Hash task, RolloutBatch *batch) {
    char *path = kept_path(training->remote, task);
    Buffer answer = {0};
    Error ignored;
    bool taken = file_read(path, ENVELOPE_LIMIT, &answer, &ignored);
    if (taken)
        taken = take_answer(training, &answer, batch);
    buffer_release(&answer);
    free(path);
    return taken;
}

bool remote_training_send(Training *training, RolloutBatch *batches, int count, Error *error) {
    RemoteTraining *remote = training->remote;
    bool sent = true;
    for (int i = 0; sent && i < count; i++) {
        Buffer task = {0};
        write_task(training, &batches[i], &task);
        remote->tasks[i] = hash_of(&task);
        if (!batches[i].program->unusable &&
            !take_kept_answer(training, remote->tasks[i], &batches[i]))
            sent = cluster_send(remote->cluster, &task, error);
        buffer_release(&task);
    }
    return sent;
}

// An answer to a task of another round is kept too, since a resumed training may reach that round.
static bool handle_answer(Training *training, const Received *received, RolloutBatch *batches,
                          int count, Error *error) {
    RemoteTraining *remote = training->remote;
    Hash task = hash_of(&received->task.body);
    int i = 0;
    while (i < count && remote->tasks[i] != task)
        i++;
    if (i < count && !take_answer(training, &received->answer.body, &batches[i]))
        return cluster_reject(remote->cluster, "it holds no episodes to learn from", error);
    return keep_answer(remote, received, error);
}

bool remote_training_collect(Training *training, RolloutBatch *batches, int count, Error *error) {
    for (;;) {
        const Received *received = cluster_receive(training->remote->cluster, true, error);
        if (!received)
            return false;
        if (received->kind == RECEIVED_IDLE)
            return true;
        if (received->kind == RECEIVED_ANSWER &&
            !handle_answer(training, received, batches, count, error))
            return false;
    }
}
