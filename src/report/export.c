#include "report/export.h"

#include "export/files.h"
#include "report/exclusions.h"
#include "report/format.h"
#include "report/json.h"
#include "report/text.h"

static void add_failure(const Result *plain, Buffer *text) {
    buffer_add(text, "Nothing is exported: ");
    if (*plain->detail) {
        buffer_add(text, plain->detail);
    } else {
        buffer_add(text, "as plain flags, the recipe's decisions gain ");
        report_ratio(text, plain->interval, "");
    }
    buffer_add(text, "\n");
}

static void add_usage(const Export *export, const char *folder, Buffer *text) {
    buffer_format(text, "The export is in %s; commit it. It needs no honecc:\n", folder);
    buffer_format(
        text, "  make   %s\n",
        export->ignores_makefile
            ? "your rules do not take CFLAGS and LDFLAGS, so give them the flags in " MAKE_FILE
            : "include " MAKE_FILE ", or name it in MAKEFILES");
    buffer_add(text, "  CMake  name " CMAKE_FILE " in CMAKE_PROJECT_INCLUDE\n");
    if (export->flags.program.count && !export->flags.left_alone.count) {
        buffer_add(text,
                   "  Meson  name " MESON_FILE
                   " as the --native-file; it lacks the decisions on memory and static linking\n");
        return;
    }
    buffer_format(text, "  Meson  %s\n",
                  export->flags.left_alone.count
                      ? "gets no flags, since it cannot keep them from single sources"
                      : "name " MESON_FILE " as the --native-file");
}

void report_export(const Request *request, const Export *export, const char *folder, Buffer *text) {
    const Result *plain = &export->plain;
    if (!verdict_is_good(plain->verdict)) {
        add_failure(plain, text);
        report_exclusions(&plain->exclusions, false, text);
        return;
    }
    report_result_gain(request, plain, text);
    if (export_share_kept(export) > 0) {
        buffer_format(text, "That keeps %.0f%% of the gain of the recipe, which is ",
                      100 * export_share_kept(export));
        report_ratio(text, export->recipe.interval, "");
        buffer_add(text, "\n");
    } else {
        buffer_add(text, "The recipe itself shows no gain now; see honecc verify.\n");
    }
    report_exclusions(&plain->exclusions, false, text);
    add_usage(export, folder, text);
}

void report_export_json(const Request *request, const Export *export, Buffer *text) {
    json_t *object = report_verification_json(request, &export->plain);
    json_object_update_new(object, json_pack("{s:f,s:f,s:o,s:o}", "recipe_gain",
                                             export->recipe.interval.gain, "share_kept",
                                             export_share_kept(export), "compile_flags",
                                             format_strings(&export->flags.compile), "link_flags",
                                             format_strings(&export->flags.link)));
    format_print(object, 12, text);
}
