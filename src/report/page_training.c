// The page's section on a training.
#include "report/sections.h"

#include <stdlib.h>

void section_training(const json_t *result, const json_t *recipe, Buffer *page) {
    (void)recipe;
    Chart gains = {
        .title = "Gain over time",
        .x_label = "episodes",
        .y_label = "gain",
        .note =
            "The network's own best order against clang's, on the programs that it learns from.",
        .series = {{.style = STYLE_LINE}},
        .level = 1,
        .counted = true};
    Chart losses = {.title = "Loss",
                    .x_label = "episodes",
                    .y_label = "loss",
                    .note = "How far the network's predictions are from what then happened.",
                    .series = {{.style = STYLE_LINE}},
                    .counted = true};
    double last = 0;
    EACH_AT (point, result, "curve") {
        if (number_at(point, "gain") > 0) {
            last = number_at(point, "gain");
            series_add(gains.series, number_at(point, "episodes"), last);
        }
        if (number_at(point, "loss") > 0)
            series_add(losses.series, number_at(point, "episodes"), number_at(point, "loss"));
    }
    char *headline =
        last > 0 ? text_format("%.3f× over clang's order, in %s", last, text_at(result, "cost"))
                 : text_copy("Too few episodes to score");
    char *detail = text_format("That is on the programs that it learned from, and has no interval: "
                               "honecc eval scores it on others. %.0f episodes, of which %.0f "
                               "failed; %.0f programs, and %.0f skipped; actions: %s.",
                               number_at(result, "episodes"), number_at(result, "failures"),
                               number_at(result, "programs"), number_at(result, "skipped"),
                               text_at(result, "action_space"));
    section_add_verdict(last > 1, headline, NULL, detail, page);
    html_add(page, "<div class=charts>");
    chart_draw(&gains, page);
    chart_draw(&losses, page);
    html_add(page, "</div>\n");
    free(detail);
    free(headline);
}
