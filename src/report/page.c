#include "report/page.h"

#include "report/saved.h"
#include "report/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OPENING                                                                                    \
    "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=generator content=honecc>\n"

// clang-format off
static const char style[] =
    ":root{color-scheme:light dark;--paper:#fff;--ink:#1b1f24;--soft:#555d68;--rule:#d5dae0;--card:#f3f5f7;--tuned:#0b5cad}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#14171c;--ink:#e7eaee;--soft:#a5aeba;--rule:#363d47;--card:#1e232b;--tuned:#7dbcff}}\n"
    "*{box-sizing:border-box}\n"
    "body{max-width:58rem;margin:0 auto;padding:1rem;background:var(--paper);color:var(--ink);font:16px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "header{display:flex;flex-wrap:wrap;gap:.3rem 1rem;align-items:baseline}\n"
    "h1{font-size:1rem;margin:0 auto 0 0}\n"
    "h2{font-size:1.3rem;margin:1.4rem 0 0}\n"
    "h3{font-size:1rem;margin:1.5rem 0 .4rem}\n"
    "section+section{margin-top:2.5rem;border-top:2px solid var(--rule)}\n"
    "a{color:var(--tuned)}\n"
    "code,pre{font:.875em ui-monospace,monospace}\n"
    "small,figcaption,.note,.about{color:var(--soft);font-size:.875rem}\n"
    "p{margin:.3rem 0}\n"
    ".verdict{margin-top:.7rem;padding:.8rem 1rem;background:var(--card);border-left:5px dotted var(--soft)}\n"
    ".verdict.good{border-left:5px solid var(--tuned)}\n"
    ".headline{font-size:clamp(1.25rem,4.5vw,2rem);font-weight:700;line-height:1.2}\n"
    ".detail{white-space:pre-wrap}\n"
    ".charts{display:grid;gap:0 2rem;grid-template-columns:repeat(auto-fill,minmax(min(100%,20rem),1fr))}\n"
    "figure{margin:0}\n"
    "svg{display:block;width:100%;max-width:28rem}\n"
    "svg text{font-size:12px;fill:var(--soft)}\n"
    "path{fill:none}\n"
    ".axis{stroke:var(--soft)}\n"
    ".grid{stroke:var(--rule)}\n"
    ".level{stroke:var(--ink);stroke-dasharray:3 3}\n"
    ".line{stroke:var(--tuned);stroke-width:2}\n"
    ".ring{fill:none;stroke:var(--ink);stroke-width:1.3}\n"
    ".square{fill:var(--tuned)}\n"
    ".key{white-space:nowrap;margin-right:.8rem;color:var(--ink)}\n"
    ".key svg{display:inline;width:1.1rem;margin-right:.2rem}\n"
    ".scroll,pre{overflow-x:auto}\n"
    "table{width:100%;margin:.5rem 0;border-collapse:collapse}\n"
    "td,th{padding:.3rem .4rem;text-align:left;vertical-align:top;border-bottom:1px solid var(--rule)}\n"
    "thead th{color:var(--soft);font-size:.875rem;font-weight:400;overflow-wrap:normal}\n"
    ".scope th{background:var(--card)}\n"
    ".n{text-align:right;font-variant-numeric:tabular-nums}\n"
    "td.n,.bar{white-space:nowrap}\n"
    ".bar{width:35%}\n"
    ".bar span{display:inline-block;width:calc(100% - 3rem);margin-right:.4rem;border:1px solid var(--rule)}\n"
    ".bar i{display:block;border-top:.6rem solid var(--tuned)}\n"
    ".chip{display:inline-block;padding:0 .3rem;border:1px solid var(--rule)}\n"
    "summary{margin:.5rem 0;cursor:pointer}\n"
    "pre{padding:.6rem;background:var(--card)}\n"
    "ins{font-weight:700;text-decoration:none}\n"
    "del{color:var(--soft);text-decoration:none}\n"
    "@media(forced-colors:active){svg text,.square{fill:CanvasText}.axis,.level,.line,.ring{stroke:CanvasText}.grid{stroke:GrayText}}\n";
// clang-format on

static const struct {
    const char *title;
    Section *write;
} kinds[KIND_COUNT] = {
    [KIND_TUNE] = {"Tuning", section_tune},
    [KIND_VERIFY] = {"Verification", section_verify},
    [KIND_CL_TUNE] = {"OpenCL kernels", section_kernels},
    [KIND_OMP_TRACE] = {"Offload trace", section_trace},
    [KIND_OMP_FIX] = {"Offload patch", section_patch},
    [KIND_OMP_TUNE] = {"Offload tuning", section_patch},
    [KIND_TRAIN] = {"Training", section_training},
};

typedef struct {
    Buffer links, body;
    Strings *names;
} PageText;

static void begin_section(PageText *text, const char *name, const char *title) {
    strings_add(text->names, name);
    html_add(&text->links, "<a href=\"#%s\">%s</a> ", name, title);
    html_add(&text->body, "<section id=\"%s\"><h2>%s</h2>\n", name, title);
}

static void add_result(PageText *text, const json_t *saved) {
    int kind = text_index(text_at(saved, "kind"), kind_names);
    time_t seconds = (time_t)fmin(fmax(0, number_at(saved, "time")), 1e11);
    char date[64];
    strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", gmtime_r(&seconds, &(struct tm){0}));
    begin_section(text, kind_names[kind], kinds[kind].title);
    html_add(&text->body, "<p class=about><code>%s</code> · %s</p>\n", text_at(saved, "about"),
             date);
    kinds[kind].write(json_object_get(saved, "result"), json_object_get(saved, "recipe"),
                      &text->body);
    html_add(&text->body, "</section>\n");
}

// A recipe gets a section of its own if it came from elsewhere than the result that would show it.
static bool needs_own_section(const json_t *results, ResultKind kind, const json_t *recipe,
                              const char *key) {
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *saved = json_array_get(results, i);
        if (text_equal(text_at(saved, "kind"), kind_names[kind]) &&
            json_equal(json_object_get(json_object_get(saved, "recipe"), key),
                       json_object_get(recipe, key)))
            return false;
    }
    return count_at(recipe, key) > 0;
}

static void add_recipe(PageText *text, const char *name, const char *title, Section *write,
                       const json_t *recipe) {
    begin_section(text, name, title);
    write(NULL, recipe, &text->body);
    html_add(&text->body, "</section>\n");
}

void page_write(const json_t *results, const json_t *recipe, Buffer *page, Strings *sections) {
    PageText text = {.names = sections};
    for (size_t i = 0; i < json_array_size(results); i++)
        add_result(&text, json_array_get(results, i));
    if (needs_own_section(results, KIND_TUNE, recipe, "decisions") ||
        (!sections->count && !count_at(recipe, "kernels")))
        add_recipe(&text, "recipe", "Recipe", section_recipe, recipe);
    const json_t *programs = json_object_get(recipe, "programs");
    for (size_t i = 1; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        char *name = text_format("recipe-%zu", i + 1);
        char *title = text_format("Recipe for %s", text_at(program, "name"));
        add_recipe(&text, name, title, section_recipe, program);
        free(title);
        free(name);
    }
    if (needs_own_section(results, KIND_CL_TUNE, recipe, "kernels"))
        add_recipe(&text, "kernel-recipe", "Recipe for kernels", section_kernel_recipe, recipe);
    buffer_format(page,
                  OPENING "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                          "style-src 'unsafe-inline'\">\n"
                          "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                          "<title>honecc report</title>\n<style>\n%s</style>\n"
                          "<header><h1>honecc " HONECC_VERSION
                          "</h1>%s</header>\n<main>\n%s</main>\n</html>\n",
                  style, sections->count > 1 ? text.links.data : "", text.body.data);
    buffer_release(&text.links);
    buffer_release(&text.body);
}

bool page_is_ours(const char *bytes, size_t size) {
    return size >= strlen(OPENING) && memcmp(bytes, OPENING, strlen(OPENING)) == 0;
}
