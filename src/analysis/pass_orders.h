// Asks a model for orders of passes, for the files and hot functions of a build.
#pragma once

#include "analysis/hot_functions.h"
#include "policy/infer.h"
#include "recipe/pass_order.h"

// A model, and the workers that run it. An Adviser starts as {0} and must not be copied.
typedef struct {
    Policy policy;
    WorkerPool pool;
    bool is_open;
} Adviser;

// Loads the request's model, or else the one that comes with honecc for the goal.
bool adviser_open(Adviser *adviser, const Request *request, Error *error);
void adviser_close(Adviser *adviser);

// Whether the request's strategy has nothing to try without a model.
bool adviser_is_essential(const Request *request);

// These return whether an order can be given to this build, and to this step of it.
bool adviser_fits(const Builder *builder);
bool adviser_takes(const Node *node);

// Sets the error for a build that the model does not fit, and returns false.
bool adviser_refuse(Error *error);

// Makes a recipe with the compiler and level that the model was trained under. The caller releases
// it.
void adviser_base_recipe(const Adviser *adviser, const Builder *builder, Recipe *recipe);

// Returns the seconds that one compile under an order may take.
double adviser_patience(const Builder *builder);

// Adds up to `wanted` orders for the file, or none if it does not compile at the model's level.
bool adviser_on_file(const Adviser *adviser, PoolWorker *pool_worker, const Builder *builder,
                     const Node *node, int wanted, Strings *orders, Error *error);

// Each list has the likeliest order first. Starts as {0}.
typedef struct {
    Strings of_build; // for size
    Strings of_files[MOST_HOT_FILES], of_functions[MOST_HOT_FUNCTIONS];
} Advice;

// Adds the orders that it finds before the phase's time is up. A resumed `tuning` gets the same
// ones as before.
bool adviser_on_hot_code(Adviser *adviser, const Builder *builder, const HotFiles *hot_files,
                         const HotFunctions *hot_functions, Hash tuning, Advice *advice,
                         Error *error);
void advice_release(Advice *advice);
