#include "policy/relay.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "cluster/cluster.h"
#include "compile/compiler.h"
#include "compile/response.h"
#include "policy/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Relay {
    Cluster *cluster;
    const Corpus *corpus;
    char *folder, *kept;
    Hash tasks[ROUND]; // of this round's sittings
    bool warned;
};

char *relay_compiler(void) {
    Compiler compiler;
    Error ignored;
    return text_copy(compiler_identify(CLANG, &compiler, &ignored) ? compiler.name : "missing");
}

// What a flag or an argument names is sent too, unless it lies where every machine has its own.
static void add_named(const Specimen *specimen, const char *word, Strings *members) {
    static const char *const prefixes[] = {"-I", "-L", "-isystem", "-iquote", "-include", "@", "<"};
    for (int i = 0; i < COUNT(prefixes); i++)
        if (text_starts(word, prefixes[i]))
            word += strlen(prefixes[i]);
    char *here = path_current(), *found = specimen_find(specimen, word);
    char *path = *word ? realpath(found ? found : word, NULL) : NULL;
    if (path && (*word != '/' || path_within(here, path)))
        strings_add(members, path);
    free(path);
    free(found);
    free(here);
}

static void add_specimen(const Specimen *specimen, const Setup *setup, Strings *members) {
    Strings words = {0};
    Error ignored;
    response_split(setup->flags ? setup->flags : "", &words);
    specimen_words(specimen, ".flags", NULL, &words, &ignored);
    specimen_words(specimen, ".link", NULL, &words, &ignored);
    specimen_words(specimen, ".args", setup->args, &words, &ignored);
    char *target = realpath(specimen->path, NULL);
    if (target && !text_equal(target, specimen->path))
        strings_add(members, target);
    for (int i = 0; i < words.count; i++)
        add_named(specimen, words.items[i], members);
    free(target);
    strings_release(&words);
}

static Kit make_kit(const Training *training, const Relay *relay, const char *checkpoint) {
    const Corpus *corpus = relay->corpus;
    const Specimen *first = corpus->specimens;
    char *root = text_slice(first->path, strlen(first->path) - strlen(first->name) - 1),
         *compiler = relay_compiler(), *programs = text_format(HASH_FORMAT, corpus_hash(corpus)),
         *here = path_current();
    Kit kit = {TRAINING_TRADE};
    strings_add(&kit.members, root);
    for (int i = 0; i < corpus->count; i++)
        add_specimen(&corpus->specimens[i], &training->lab->setup, &kit.members);
    strings_add(&kit.left_out, relay->folder);
    strings_adopt(&kit.left_out, path_resolve(here, checkpoint));
    strings_add_each(&kit.notes, "corpus", root, "programs", programs, "compiler", compiler,
                     "reward", reward_names[training->course->reward], NULL);
    free(here);
    free(programs);
    free(compiler);
    free(root);
    return kit;
}

static char *kept_path(const Relay *relay, Hash task) {
    return text_format("%s/" HASH_FORMAT, relay->kept, task);
}

static Hash hash_of(const Buffer *task) {
    return hash_bytes(0, buffer_text(task), task->size);
}

static bool keep_answer(const Relay *relay, const Delivery *delivery, Error *error) {
    char *path = kept_path(relay, hash_of(&delivery->task.body));
    const Buffer *answer = &delivery->answer.body;
    bool kept = delivery->kind != DELIVERY_ANSWER ||
                file_write(path, buffer_text(answer), answer->size, error);
    if (kept)
        cluster_settle(relay->cluster);
    free(path);
    return kept;
}

bool relay_open(Training *training, const Corpus *corpus, const char *checkpoint, Error *error) {
    Relay *relay = training->relay = memory_new(1, sizeof *relay);
    char *here = path_current(), *name = text_format("%s.cluster", checkpoint);
    *relay = (Relay){.corpus = corpus, .folder = path_resolve(here, name)};
    relay->kept = path_join(relay->folder, "answers");
    char *tasks = path_join(relay->folder, "tasks");
    Kit kit = make_kit(training, relay, checkpoint);
    if (folder_make(relay->kept, error))
        relay->cluster = cluster_open(training->course->cluster, &kit, tasks, error);
    kit_release(&kit);
    free(tasks);
    free(name);
    free(here);
    bool going = relay->cluster != NULL;
    while (going && !cluster_has_room(relay->cluster)) {
        const Delivery *delivery = cluster_receive(relay->cluster, false, error);
        going =
            delivery && (delivery->kind <= DELIVERY_IDLE || keep_answer(relay, delivery, error));
    }
    return going;
}

void relay_close(Relay *relay, bool keep) {
    if (!relay)
        return;
    cluster_close(relay->cluster, keep);
    if (!keep)
        file_remove(relay->folder);
    free(relay->kept);
    free(relay->folder);
    free(relay);
}

void relay_forget(const Relay *relay) {
    Error ignored;
    file_remove(relay->kept);
    folder_make(relay->kept, &ignored);
}

static void write_task(const Training *training, const Sitting *sitting, Buffer *task) {
    Tensors tensors = {0};
    Route routes[ROUND];
    Buffer plans = {0};
    for (int i = 0; i < sitting->count; i++) {
        const Game *game = &sitting->games[i];
        routes[i] = game->route;
        buffer_format(&plans, "%d %a " HASH_FORMAT " ", game->scripted, game->chance,
                      game->random.state);
    }
    policy_put(&training->policy, &tensors);
    rows_put_routes(&tensors, routes, sitting->count);
    tensors_put_text(&tensors, "plans", plans.data);
    tensors_put_number(&tensors, "games", sitting->count);
    tensors_put_number(&tensors, "specimen",
                       sitting->specimen - training->relay->corpus->specimens);
    tensors_put_number(&tensors, "training", (long)(training->identity >> 1));
    tensors_print(&tensors, task);
    buffer_release(&plans);
    tensors_release(&tensors);
}

// One number that is none would spoil the network for good.
static bool can_be_learned(const Episode *episode, const Route *route, const Policy *policy) {
    bool sound = !isnan(route->gain) && route->gain < INFINITY;
    for (int i = 0; i < episode->length; i++)
        sound = sound && isfinite(episode->rewards[i]) && !isinf(episode->stop_rewards[i]);
    for (int i = 0; i < episode->length * policy->observer.size; i++)
        sound = sound && isfinite(episode->observations[i]);
    return sound;
}

static bool take_games(const Tensors *tensors, const Policy *policy, Sitting *sitting) {
    Route routes[ROUND];
    Episode episodes[ROUND] = {0};
    bool sound = rows_get_routes(tensors, policy, routes, sitting->count) &&
                 rows_get_episodes(tensors, policy, episodes, sitting->count);
    for (int i = 0; sound && i < sitting->count; i++)
        sound = can_be_learned(&episodes[i], &routes[i], policy);
    for (int i = 0; i < sitting->count; i++) {
        Game *game = &sitting->games[i];
        if (!sound) {
            free(episodes[i].observations);
            continue;
        }
        game->route = routes[i];
        game->episode = episodes[i];
        game->played = true;
        game->failed = isinf(routes[i].gain);
    }
    return sitting->done = sound;
}

// Home finds out for itself whether a program that a worker cannot use is unusable.
static bool take_answer(Training *training, const Buffer *answer, Sitting *sitting) {
    Tensors tensors;
    bool whole = tensors_parse(answer, &tensors) && tensors_are_whole(&tensors);
    char *unusable = whole && tensors_text(&tensors, "unusable")
                         ? text_copy(tensors_text(&tensors, "unusable"))
                         : NULL;
    if (unusable && !training->relay->warned) {
        parcel_defuse(unusable);
        progress_warn("a worker cannot use %s, so it is tried here: %.500s\n"
                      "  If it lacks a file, name that by --send PATH.",
                      sitting->specimen->name, unusable);
        training->relay->warned = true;
    }
    bool sound = unusable || (whole && take_games(&tensors, &training->policy, sitting));
    free(unusable);
    tensors_release(&tensors);
    return sound;
}

bool relay_send(Training *training, Sitting *sittings, int count, Error *error) {
    Relay *relay = training->relay;
    bool sent = true;
    for (int i = 0; sent && i < count; i++) {
        Buffer task = {0}, answer = {0};
        write_task(training, &sittings[i], &task);
        relay->tasks[i] = hash_of(&task);
        char *path = kept_path(relay, relay->tasks[i]);
        Error ignored;
        bool known =
            sittings[i].specimen->unusable || (file_read(path, PARCEL_LIMIT, &answer, &ignored) &&
                                               take_answer(training, &answer, &sittings[i]));
        sent = known || cluster_send(relay->cluster, &task, error);
        free(path);
        buffer_release(&answer);
        buffer_release(&task);
    }
    return sent;
}

bool relay_collect(Training *training, Sitting *sittings, int count, Error *error) {
    Relay *relay = training->relay;
    for (bool going = true; going;) {
        const Delivery *delivery = cluster_receive(relay->cluster, true, error);
        if (!delivery || delivery->kind == DELIVERY_IDLE)
            return delivery != NULL;
        if (delivery->kind != DELIVERY_ANSWER)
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
