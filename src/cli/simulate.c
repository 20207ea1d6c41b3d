#include "simulate/simulate.h"

#include "cli/commands.h"
#include "cli/requests.h"
#include "report/json.h"
#include "report/text.h"
#include "util/cancel.h"

static bool run(Invocation *invocation, Error *error) {
    if (invocation->words.count != 1 || invocation->passed.count) {
        error_set(error, ERROR_USAGE, "simulate takes one CSV file");
        return error_note(error, "As in: honecc simulate space.csv --evals 100 --repeats 20");
    }
    Simulation simulation;
    Table table = {0};
    Score score;
    cancel_catch_signals();
    if (!requests_simulation(&invocation->settings, &simulation, error))
        return false;
    bool done = table_read(invocation->words.items[0], &table, error);
    if (done)
        done = simulate_search(&table, &simulation, &score, error);
    if (done && settings_is_on(&invocation->settings, "json"))
        report_score_json(&table, &simulation, &score, &invocation->output);
    else if (done)
        report_score(&table, &simulation, &score, &invocation->output);
    table_release(&table);
    return done;
}

const Subcommand simulate_command = {
    .name = "simulate",
    .summary = "score the search on a space whose every point has been timed",
    .usage = "  honecc simulate SPACE.csv [OPTIONS]\n",
    .examples = "The file has a column for each knob, `status` (ok, or how it failed) and "
                "`time_ms`.\nA point with no row is outside the space.\n\n"
                "Examples:\n"
                "  honecc simulate space.csv --evals 100 --repeats 40\n"
                "  honecc simulate space.csv --noise 0.05 --strategy random --json\n",
    .scope = FOR_SIMULATE,
    .takes_words = true,
    .run = run,
};
