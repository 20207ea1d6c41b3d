#include "program/suggest.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "build/rerun.h"
#include "measure/symbols.h"
#include "program/adviser.h"

#include <math.h>
#include <stdlib.h>

// What is found out about one name of a source, which the build may compile several times.
typedef struct {
    const Node *node; // the first compile
    char *order;      // or NULL
    char level[2];    // its own, if it is to keep that; else ""
    double own, stock, best;
} Pick;

typedef struct {
    Adviser adviser;
    Factory factory;
    Recipe base; // decides on the level alone
    Pick *picks;
    int count;
} Suggester;

// The bytes of all objects of the pick's source, under a recipe or none; INFINITY if one fails.
static bool weigh(const Suggester *suggester, const Pick *pick, const Recipe *recipe,
                  const Bench *bench, double *bytes, Error *error) {
    const Recording *recording = &suggester->factory.baseline->recording;
    char *folder = path_join(bench->folder, "compile"), *object = path_join(folder, "object.o");
    bool ran = true;
    *bytes = 0;
    for (const Node *node = pick->node; ran && node < recording->nodes + recording->count; node++) {
        if (node->call.links || !text_equal(node->name, pick->node->name))
            continue;
        Plan plan = {0};
        Applied applied;
        if (recipe)
            plan_compile(recipe, node->name, &node->call, &plan);
        ran = rerun_step(&(Rerun){node, &plan, .folder = folder, .output = object,
                                  .limits.seconds = adviser_patience(&suggester->factory)},
                         &applied, error);
        Footprint footprint = footprint_read(object);
        *bytes += applied.succeeded ? footprint.code + footprint.data : INFINITY;
        plan_release(&plan);
    }
    free(object);
    free(folder);
    return ran;
}

static bool try_order(const Suggester *suggester, Pick *pick, const char *order, const Bench *bench,
                      Error *error) {
    Recipe recipe = {.compiler = text_copy(suggester->base.compiler)};
    recipe_decide(&recipe, NULL, "opt", "z");
    recipe_decide(&recipe, pick->node->name, ORDER_KNOB, order);
    double bytes;
    bool ran = weigh(suggester, pick, &recipe, bench, &bytes, error);
    if (ran && bytes < pick->best) {
        pick->best = bytes;
        free(pick->order);
        pick->order = text_copy(order);
        *pick->level = '\0';
    }
    recipe_release(&recipe);
    return ran;
}

static bool keep_smallest(const Suggester *suggester, Pick *pick, const Strings *orders,
                          const Bench *bench, Error *error) {
    bool ran = weigh(suggester, pick, &suggester->base, bench, &pick->stock, error);
    pick->own = pick->best = pick->stock;
    const char level[2] = {pick->node->call.level};
    ran = ran && (*level == 'z' || weigh(suggester, pick, NULL, bench, &pick->own, error));
    if (pick->own < pick->stock && knob_accepts("opt", level, REACH_FILE)) {
        *pick->level = *level;
        pick->best = pick->own;
    }
    for (int i = 0; ran && i < orders->count; i++)
        ran = try_order(suggester, pick, orders->items[i], bench, error);
    return ran;
}

static bool choose(void *context, int job, Bench *bench, Error *error) {
    const Suggester *suggester = context;
    Pick *pick = &suggester->picks[job];
    bool for_size = suggester->base.goal == GOAL_SIZE;
    Strings orders = {0};
    progress_standing("%d of %d files", job, suggester->count);
    bool done = adviser_on_file(&suggester->adviser, bench, &suggester->factory, pick->node,
                                for_size ? ADVISED_ORDERS : 1, &orders, error) &&
                (!for_size || keep_smallest(suggester, pick, &orders, bench, error));
    if (!for_size && orders.count && !text_equal(orders.items[0], ORDER_ALL))
        pick->order = text_copy(orders.items[0]);
    strings_release(&orders);
    return done;
}

static bool list_picks(Suggester *suggester, Error *error) {
    const Recording *recording = &suggester->factory.baseline->recording;
    Index named = {0};
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!adviser_takes(node) || index_get(&named, hash_text(0, node->name)) >= 0)
            continue;
        index_put(&named, hash_text(0, node->name), 0);
        APPEND(suggester->picks, suggester->count)->node = node;
    }
    index_release(&named);
    return (suggester->count && adviser_fits(&suggester->factory)) || adviser_refuse(error);
}

static int by_saving(const void *one, const void *other) {
    const Pick *a = one, *b = other;
    double lead = (b->stock - b->best) - (a->stock - a->best);
    return lead > 0 ? 1 : lead < 0 ? -1 : a->node < b->node ? -1 : 1;
}

// In a build with more files than a recipe has room for, those that save most are taken.
static void take_picks(Suggester *suggester, Recipe *recipe, Suggestion *suggestion) {
    qsort(suggester->picks, (size_t)suggester->count, sizeof(Pick), by_saving);
    for (const Pick *pick = suggester->picks; pick < suggester->picks + suggester->count; pick++) {
        bool room = recipe->decision_count < MOST_DECISIONS;
        if (room && (pick->order || *pick->level))
            recipe_decide(recipe, pick->node->name, pick->order ? ORDER_KNOB : "opt",
                          pick->order ? pick->order : pick->level);
        suggestion->ordered += room && pick->order;
        if (isfinite(pick->own + pick->stock)) {
            suggestion->own += pick->own;
            suggestion->stock += pick->stock;
            suggestion->best += room ? pick->best : pick->stock;
        }
    }
    const Factory *factory = &suggester->factory;
    bool idle =
        recipe->goal == GOAL_SIZE
            ? suggestion->best >= suggestion->own
            : !suggestion->ordered && factory->sample->call.level == '3' && !factory->mixed_levels;
    suggestion->files = suggester->count;
    suggestion->decisions = idle ? 0 : recipe->decision_count;
}

static bool may_replace(const char *folder, Error *error) {
    Recipe earlier;
    RecipeState state = recipe_load(folder, &earlier, error);
    bool measured = earlier.gain > 0;
    recipe_release(&earlier);
    if (measured)
        error_set(error, ERROR_USAGE,
                  "%s holds the recipe of a tuning, which a guess should not replace", folder);
    if (measured || state == RECIPE_DAMAGED)
        return error_note(error, "Remove it, or name another folder by --recipe.");
    return state != RECIPE_NEWER;
}

static bool make_recipe(Suggester *suggester, const Request *request, Suggestion *suggestion,
                        Error *error) {
    Recipe *recipe = &suggester->base;
    factory_blank_recipe(&suggester->factory, FAMILY_CLANG, recipe);
    recipe_decide(recipe, NULL, "opt", (const char[]){suggester->adviser.lab.stock.level, '\0'});
    recipe->goal = request->goal;
    recipe->unchecked = true;
    progress_phase("asking the model");
    if (!lab_run(&suggester->adviser.lab, suggester->count, choose, suggester, error))
        return false;
    take_picks(suggester, recipe, suggestion);
    return !suggestion->decisions || recipe_save(recipe, request->recipe, error);
}

bool suggest_build(Project *project, const Request *request, Suggestion *suggestion, Error *error) {
    Suggester suggester = {0};
    Baseline baseline = {0};
    *suggestion = (Suggestion){0};
    bool done =
        may_replace(request->recipe, error) && adviser_open(&suggester.adviser, request, error) &&
        baseline_build(&baseline, project, request, error) &&
        factory_sketch(&suggester.factory, &baseline, error) && list_picks(&suggester, error) &&
        make_recipe(&suggester, request, suggestion, error);
    for (int i = 0; i < suggester.count; i++)
        free(suggester.picks[i].order);
    free(suggester.picks);
    recipe_release(&suggester.base);
    factory_close(&suggester.factory);
    baseline_release(&baseline);
    adviser_close(&suggester.adviser);
    return done;
}
