#include "cli/commands.h"
#include "cli/output.h"
#include "experience/database.h"
#include "report/format.h"

static bool export_to(const char *path, Experience *experience, Error *error) {
    if (!output_check_path(path, error))
        return false;
    return experience_export(path, experience, error);
}

static bool run(Invocation *invocation, Error *error) {
    enum { EXPORT, IMPORT };
    const Strings *words = &invocation->words;
    int action = words->count == 2 ? text_index(words->items[0], LIST("export", "import")) : -1;
    if (action < 0) {
        error_set(error, ERROR_USAGE, "experience takes `export` or `import`, and one file");
        return error_note(error, "As in: honecc experience export team.json");
    }
    const char *path = words->items[1];
    Experience experience = {0};
    bool done = action == EXPORT ? export_to(path, &experience, error)
                                 : experience_import(path, &experience, error);
    int tunings = experience.tunings.count, records = experience.site_records.count;
    experience_release(&experience);
    if (!done)
        return false;
    Buffer *output = &invocation->output;
    if (settings_is_on(&invocation->settings, "json")) {
        format_print(json_pack("{s:o,s:i,s:i}", "file", format_string(path), "tunings", tunings,
                               "site_records", records),
                     6, output);
        return true;
    }
    buffer_format(output, "%d tuning%s ", tunings, format_plural(tunings));
    if (records)
        buffer_format(output, "and %d record%s of sites ", records, format_plural(records));
    buffer_format(output, "%s %s\n", action == EXPORT ? "written to" : "taken from", path);
    return true;
}

const Subcommand experience_command = {
    .name = "experience",
    .summary = "share what your tunings have learned with a team",
    .usage = "  honecc experience export|import FILE\n",
    .examples =
        "The file holds each tuning's folder name, counts of its code and runs, and what its\n"
        "decisions gained; no source, file name or command.\n\n"
        "Examples:\n  honecc experience export mine.json\n  honecc experience import theirs.json\n",
    .scope = FOR_EXPERIENCE,
    .takes_words = true,
    .run = run,
};
