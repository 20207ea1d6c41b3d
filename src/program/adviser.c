#include "program/adviser.h"

#include "base/path.h"
#include "base/progress.h"
#include "base/stop.h"
#include "build/rerun.h"
#include "compile/compiler.h"
#include "compile/pieces.h"

#include <math.h>
#include <stdlib.h>

// Colder code is not worth a try of another order.
static const double least_share = 0.05;

bool adviser_open(Adviser *adviser, const Request *request, Error *error) {
    // Nothing is measured in this lab, so its cost only sets the level.
    Setup setup = {request->goal == GOAL_SIZE ? COST_SIZE : COST_TIME, .workers = request->jobs};
    char *path = policy_path(request->model, setup.cost);
    bool opened = policy_load(path, &adviser->policy, error) &&
                  lab_open(&adviser->lab, setup, error) &&
                  policy_suit(&adviser->policy, path, &adviser->lab, error);
    free(path);
    return opened;
}

void adviser_close(Adviser *adviser) {
    lab_close(&adviser->lab);
    policy_release(&adviser->policy);
    *adviser = (Adviser){0};
}

bool adviser_fits(const Factory *factory) {
    return factory->offers[FAMILY_CLANG] && factory->toolchains[FAMILY_CLANG].pipelines;
}

bool adviser_takes(const Node *node) {
    return node->name && !node->call.links && !node->call.own_lto && !node->call.own_profile;
}

bool adviser_refuse(Error *error) {
    error_set(error, ERROR_PROJECT,
              "the models order the passes of " CLANG
              ", and the build has no compile that they fit");
    return error_note(
        error, "Build with CC=" CLANG
               ", and without flags for LTO or PGO; or use `honecc tune` with its own strategy.");
}

void adviser_base_recipe(const Adviser *adviser, const Factory *factory, Recipe *recipe) {
    factory_blank_recipe(factory, FAMILY_CLANG, recipe);
    recipe_decide(recipe, NULL, "opt", (const char[]){adviser->lab.stock.level, '\0'});
}

double adviser_patience(const Factory *factory) {
    return 60 + 50 * factory->baseline->project->build_seconds;
}

bool adviser_on_file(const Adviser *adviser, Bench *bench, const Factory *factory, const Node *node,
                     int wanted, Strings *orders, Error *error) {
    Recipe recipe;
    Plan plan;
    Applied applied;
    char *folder = path_join(bench->folder, "front-end"), *bitcode = path_join(folder, "module.bc");
    adviser_base_recipe(adviser, factory, &recipe);
    plan_compile(&recipe, node->name, &node->call, &plan);
    bool done = rerun_step(&(Rerun){node, &plan, .folder = folder, .output = bitcode,
                                    .extent = EXTENT_FRONT_END},
                           &applied, error) &&
                (!applied.succeeded ||
                 advise_bitcode(&adviser->policy, bench, bitcode, false, wanted, orders, error));
    plan_release(&plan);
    recipe_release(&recipe);
    free(bitcode);
    free(folder);
    return done;
}

typedef struct {
    const Adviser *adviser;
    const Factory *factory;
    const Heat *heat;
    const Survey *survey;
    Advice *advice;
} Consultation;

static bool on_hot_function(const Consultation *consultation, int index, Bench *bench,
                            Error *error) {
    const HotFunction *hot = &consultation->survey->hot[index];
    char *piece = pieces_find(consultation->factory->replay.folder, hot->function.checksum);
    bool done = !piece || hot->share < least_share ||
                consultation->advice->of_functions[index].count ||
                advise_bitcode(&consultation->adviser->policy, bench, piece, true, ADVISED_ORDERS,
                               &consultation->advice->of_functions[index], error);
    free(piece);
    return done;
}

static bool on_hot_file(const Consultation *consultation, int index, Bench *bench, Error *error) {
    const Recording *recording = &consultation->factory->baseline->recording;
    const HotFile *hot = &consultation->heat->files[index];
    if (hot->share < least_share || consultation->advice->of_files[index].count)
        return true;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (adviser_takes(node) && text_equal(node->name, hot->name))
            return adviser_on_file(consultation->adviser, bench, consultation->factory, node,
                                   ADVISED_ORDERS, &consultation->advice->of_files[index], error);
    return true;
}

// Functions come first: they are smaller, and their orders hold under LTO.
static bool consult(void *context, int job, Bench *bench, Error *error) {
    const Consultation *consultation = context;
    int functions = consultation->survey->count;
    return job < functions ? on_hot_function(consultation, job, bench, error)
                           : on_hot_file(consultation, job - functions, bench, error);
}

// The store has a list for each hot file and function, by its name.
static bool exchange(const Consultation *consultation, Hash key, bool keeps, Error *error) {
    Store *store = consultation->factory->baseline->project->store;
    int functions = consultation->survey->count;
    bool done = true;
    for (int i = 0; done && i < functions + consultation->heat->count; i++) {
        Strings *orders = i < functions ? &consultation->advice->of_functions[i]
                                        : &consultation->advice->of_files[i - functions];
        char *name = text_format(
            "orders of " HASH_FORMAT,
            i < functions ? hash_number(key, consultation->survey->hot[i].function.checksum)
                          : hash_text(key, consultation->heat->files[i - functions].name));
        done = keeps ? store_put_list(store, name, orders, error)
                     : store_get_list(store, name, orders, error);
        free(name);
    }
    return done;
}

bool adviser_on_hot_code(Adviser *adviser, const Factory *factory, const Heat *heat,
                         const Survey *survey, Hash tuning, double deadline, Advice *advice,
                         Error *error) {
    // Asking the network about a whole program would take as long as trying all of these.
    if (factory->baseline->request->goal == GOAL_SIZE) {
        strings_add_all(&advice->of_build, &adviser->policy.repertoire);
        return true;
    }
    const Network *network = &adviser->policy.network;
    Hash key = hash_bytes(hash_strings(tuning, &adviser->policy.repertoire), network->parameters,
                          (size_t)network->count * sizeof(float));
    Consultation consultation = {adviser, factory, heat, survey, advice};
    double before = stop_deadline();
    progress_phase("asking the model for orders of passes");
    stop_at(fmin(before, deadline));
    bool done =
        exchange(&consultation, key, false, error) &&
        (lab_run(&adviser->lab, survey->count + heat->count, consult, &consultation, error) ||
         error->kind == ERROR_DEADLINE);
    stop_at(before);
    return done && exchange(&consultation, key, true, error);
}

void advice_release(Advice *advice) {
    strings_release(&advice->of_build);
    for (int i = 0; i < MOST_HOT_FILES; i++)
        strings_release(&advice->of_files[i]);
    for (int i = 0; i < MOST_HOT_FUNCTIONS; i++)
        strings_release(&advice->of_functions[i]);
}
