// The page's sections on OpenCL kernels.
#include "report/sections.h"

#include <stdio.h>
#include <stdlib.h>

static void add_verdict(const json_t *result, Buffer *page) {
    const char *basis = text_at(result, "basis");
    char *headline = *basis ? section_gain_text("", result, "") : text_copy("No gain found");
    Buffer detail = {0};
    if (text_equal(basis, "application"))
        buffer_format(&detail, "That is the whole application, on fresh runs. %s.",
                      section_output_text(result));
    else if (text_equal(basis, "kernel_time"))
        buffer_format(&detail,
                      "That is the time of its kernels; the whole application shows no measurable "
                      "change. %s.",
                      section_output_text(result));
    else if (*basis)
        buffer_add(&detail, "That is in launches on their own. The results are the same.");
    else
        buffer_add(&detail, text_at(result, "detail"));
    section_add_verdict(*basis, headline, result, buffer_text(&detail), page);
    buffer_release(&detail);
    free(headline);
}

static void add_shares(const json_t *result, Buffer *page) {
    html_add(page, "<h3>Hot kernels</h3>");
    html_table(page, "kernel|share of the time|>gain alone");
    EACH_AT (kernel, result, "kernels") {
        char label[32];
        double gain = number_at(json_object_get(kernel, "replay"), "gain");
        const char *obstacle = text_at(kernel, "left_alone");
        snprintf(label, sizeof label, "%.0f%%", 100 * number_at(kernel, "share"));
        html_add(page, "<tr><td><code>%s</code><br><small>%s%s%s</small>",
                 text_at(kernel, "kernel"), text_at(kernel, "launch"),
                 *obstacle ? "; left alone, since " : "", obstacle);
        html_bar(page, number_at(kernel, "share"), label);
        html_add(page, gain > 0 ? "<td class=n>%.2f×" : "<td class=n>-", gain);
    }
    html_end_table(page);
}

static void add_kernel(const json_t *kernel, Buffer *page) {
    char *gain_text =
        section_gain_text("", json_object_get(kernel, "replay"), " when launched alone");
    html_add(page, "<h3>Kernel <code>%s</code></h3><p>%s, on %s.</p><p>", text_at(kernel, "kernel"),
             gain_text, text_at(kernel, "device"));
    EACH_AT (decision, kernel, "decisions")
        html_add(page, "<code class=chip>%s</code> ", text_at(decision, NULL));
    html_add(page, "</p>\n");
    free(gain_text);
}

void section_kernels(const json_t *result, const json_t *recipe, Buffer *page) {
    add_verdict(result, page);
    section_add_charts(result, "seconds", page);
    section_add_left_out(result, page);
    add_shares(result, page);
    EACH_AT (kernel, result, "kernels") {
        if (!json_is_object(json_object_get(kernel, "replay")))
            continue;
        add_kernel(kernel, page);
        section_add_charts(kernel, "seconds", page);
        EACH_AT (entry, recipe, "kernels")
            if (text_equal(text_at(entry, "kernel"), text_at(kernel, "kernel")) &&
                text_equal(text_at(entry, "device"), text_at(kernel, "device")) &&
                json_equal(json_object_get(entry, "decisions"),
                           json_object_get(kernel, "decisions")))
                html_diff(page, text_at(entry, "diff"));
    }
    section_add_candidates(result, page);
}

void section_kernel_recipe(const json_t *result, const json_t *recipe, Buffer *page) {
    (void)result;
    EACH_AT (kernel, recipe, "kernels") {
        add_kernel(kernel, page);
        html_diff(page, text_at(kernel, "diff"));
    }
}
