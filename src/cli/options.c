#include "cli/options.h"

#include "cli/ini_value.h"
#include "util/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    unsigned scopes;
    ValueKind kind;
    bool repeats;
    const char *placeholder, *help;
} Option;

enum {
    FOR_RUNS = FOR_TUNE | FOR_COMPARE,
    FOR_SEARCHES = FOR_TUNE | FOR_SIMULATE,
    FOR_CORPUS = FOR_TRAIN | FOR_EVAL
};

// clang-format off
static const Option options[] = {
    {"build", FOR_TUNE | FOR_OMP, VALUE_SHELL, false, "CMD", "builds the program with clang or GCC"},
    {"run", FOR_TUNE | FOR_OMP, VALUE_SHELL, true, "CMD", "a workload; several are tuned together, and none is slowed"},
    {"serve", FOR_TUNE, VALUE_SHELL, false, "CMD", "starts a server, of which --run is the client; its CPU time is the cost"},
    {"ready", FOR_TUNE, VALUE_SHELL, false, "CMD", "succeeds once that server is ready (default: when it listens)"},
    {"clean", FOR_TUNE | FOR_OMP, VALUE_SHELL, false, "CMD", "runs before each build, to have it compile everything"},
    {"check", FOR_TUNE, VALUE_SHELL, false, "CMD", "your tests, which must pass on the winner"},
    {"file", FOR_INI, VALUE_TEXT, true},
    {"args", FOR_INI, VALUE_WORDS, false},
    {"flags", FOR_TUNE, VALUE_WORDS, false, "TEXT", "with FILEs: compiler flags and libraries, after -O3"},
    {"program", FOR_TUNE, VALUE_TEXT, false, "FILE", "with FILEs: where the program goes; also -o FILE"},
    {"goal", FOR_TUNE, VALUE_WORD, false, "NAME", "the cost to lower: time (default), size, compile-time, energy, worst-case or memory"},
    {"limit", FOR_TUNE, VALUE_WORD, true, "BOUND", "what the winner must keep to, as 'size<=64K', 'memory<=200M' or 'time<=+3%'"},
    {"artifact", FOR_TUNE, VALUE_TEXT, true, "FILE", "the linked program whose size counts (default: all that are run)"},
    {"metric", FOR_RUNS, VALUE_TEXT, false, "REGEX", "take the cost from the line that the workload prints, as 'took ([0-9.]+)'"},
    {"higher-is-better", FOR_RUNS, VALUE_NONE, false, "", "of that metric"},
    {"meter", FOR_TUNE, VALUE_SHELL, false, "CMD", "prints the joules used so far (default: Linux's powercap counters)"},
    {"allow", FOR_TUNE, VALUE_WORD, true, "LIST", "other-compiler (clang or GCC), native (this CPU only), rounding, fast-math, allocator, local-binding, static, other-machines (as workers)"},
    {"output", FOR_RUNS | FOR_CL | FOR_OMP, VALUE_TEXT, true, "FILE", "a file that the workload must write, the same each time"},
    {"ignore", FOR_RUNS | FOR_CL | FOR_OMP, VALUE_TEXT, true, "REGEX", "lines to leave out of the comparison"},
    {"tolerance", FOR_RUNS | FOR_CL | FOR_OMP, VALUE_WORD, false, "REL", "numbers may differ by this share, such as 1e-6"},
    {"expect-status", FOR_RUNS | FOR_CL | FOR_OMP, VALUE_WORD, true, "N", "the workload's proper exit status (default 0)"},
    {"prepare", FOR_RUNS | FOR_CL | FOR_OMP, VALUE_SHELL, false, "CMD", "runs before each run, untimed"},
    {"method", FOR_RUNS, VALUE_WORD, false, "NAME", "paired, interleaved or alternating (default: what suits the workload)"},
    {"budget", FOR_RUNS | FOR_CL | FOR_OMP, VALUE_WORD, false, "TIME", "all the time it may take, as 90s, 5m or 1h (tune 5m, compare 20s)"},
    {"evals", FOR_TUNE | FOR_OMP, VALUE_WORD, false, "N", "the most candidates; without --budget, no time limit"},
    {"evals", FOR_CL, VALUE_WORD, false, "N", "the most candidates for each kernel; without --budget, no time limit"},
    {"allow", FOR_OMP, VALUE_WORD, true, "LIST", "fast-math: tune also kernels that sum floating-point numbers"},
    {"apply", FOR_OMP, VALUE_NONE, false, "", "change the sources, besides printing the patch"},
    {"timeline", FOR_OMP, VALUE_TEXT, false, "FILE", "with trace: write the events there, for Perfetto"},
    {"device", FOR_CL, VALUE_TEXT, false, "NAME", "its number or a part of its name, or all (default: the application's)"},
    {"wait", FOR_CL, VALUE_NONE, false, "", "with run: take tuned kernels from the first launch, also if they must be built"},
    {"out", FOR_CL, VALUE_TEXT, false, "FILE", "with SPEC.json: where the T4 results go; also -o FILE"},
    {"evals", FOR_SIMULATE, VALUE_WORD, false, "N", "tries in each search (default 100)"},
    {"repeats", FOR_SIMULATE, VALUE_WORD, false, "N", "searches to average over (default 20)"},
    {"noise", FOR_SIMULATE, VALUE_WORD, false, "SD", "by how much of its time a run varies, such as 0.05 (default 0)"},
    {"of", FOR_FEATURES, VALUE_WORD, false, "PART", "module (default), or each function, loop or block"},
    {"passes", FOR_FEATURES, VALUE_TEXT, false, "PIPELINE", "runs first; written as for opt, such as 'default<O3>'"},
    {"observation", FOR_FEATURES, VALUE_WORD, true, "LIST", "ir2vec, ir2vec-flow, autophase, instcount (default: all)"},
    {"normalise", FOR_FEATURES, VALUE_NONE, false, "", "vectors of length 1, and counts over that of all instructions"},
    {"vocabulary", FOR_FEATURES, VALUE_TEXT, false, "FILE", "IR2Vec's, as JSON for llvm-ir2vec"},
    {"model", FOR_FEATURES, VALUE_TEXT, false, "FILE", "whose vocabulary to take (default: the one for time)"},
    {"out", FOR_TRAIN, VALUE_TEXT, false, "MODEL", "where the model goes; also -o MODEL"},
    {"model", FOR_TUNE | FOR_EVAL, VALUE_TEXT, false, "FILE", "a model from `honecc train`, in place of honecc's own"},
    {"flags", FOR_FEATURES | FOR_CORPUS, VALUE_WORDS, false, "TEXT", "compiler flags and libraries"},
    {"args", FOR_CORPUS, VALUE_WORDS, false, "TEXT", "each program's arguments; '< FILE' gives its input"},
    {"cost", FOR_CORPUS, VALUE_WORD, false, "NAME", "instructions (default, or the model's), time, mca or size"},
    {"random", FOR_EVAL, VALUE_WORD, false, "N", "also try this many random orders on each program"},
    {"leave-one-out", FOR_EVAL, VALUE_NONE, false, "", "for each file or folder in DIR, train on the others, as follows"},
    {"observation", FOR_CORPUS, VALUE_WORD, true, "LIST", "ir2vec, ir2vec-flow, autophase, instcount (default ir2vec,autophase)"},
    {"actions", FOR_CORPUS, VALUE_WORD, false, "NAME", "poset-manual (default), poset-odg, inst-min or micomp"},
    {"reward", FOR_CORPUS, VALUE_WORD, false, "NAME", "outcome, once at the end (default); or steps, at each"},
    {"without", FOR_CORPUS, VALUE_WORD, true, "LIST", "parts of the agent to leave out: memory, double-q, n-step, search, repertoire"},
    {"episodes", FOR_CORPUS, VALUE_WORD, false, "N", "orders to learn from (default 3000)"},
    {"steps", FOR_CORPUS, VALUE_WORD, false, "N", "the most in an order (default 8)"},
    {"width", FOR_CORPUS, VALUE_WORD, false, "N", "of the network's layers (default 128)"},
    {"csv", FOR_FEATURES | FOR_EVAL, VALUE_TEXT, false, "FILE", "write the rows as CSV; - prints them"},
    {"csv", FOR_TRAIN, VALUE_TEXT, false, "FILE", "write the learning curve as CSV; - prints it"},
    {"jobs", FOR_CL | FOR_TUNE | FOR_CORPUS, VALUE_WORD, false, "N", "cores to use (default: all, up to 8)"},
    {"jobs", FOR_WORKER, VALUE_WORD, false, "N", "cores to use (default: all)"},
    {"cluster", FOR_TUNE | FOR_TRAIN, VALUE_WORD, false, "ENGINE", "work through Makeflow: wq (with `honecc worker`), slurm, condor or local"},
    {"port", FOR_TUNE | FOR_TRAIN, VALUE_WORD, false, "N", "where wq listens for workers (default 9123)"},
    {"password", FOR_TUNE | FOR_TRAIN | FOR_WORKER, VALUE_TEXT, false, "FILE", "holds wq's password (default ~/.local/share/honecc/cluster-password)"},
    {"send", FOR_TUNE | FOR_TRAIN, VALUE_TEXT, true, "PATH", "a further file or folder that workers need"},
    {"batch", FOR_TUNE | FOR_TRAIN, VALUE_WORD, false, "N", "tasks in one workflow (default 1024)"},
    {"allow", FOR_TRAIN, VALUE_WORD, true, "LIST", "other-machines: workers may have another compiler version or CPU model"},
    {"task", FOR_WORKER, VALUE_TEXT, false, "FILE", "do this one task, and write its result to the argument; the engine calls this"},
    {"workers", FOR_SIMULATE, VALUE_WORD, false, "N", "search on a cluster of N workers, and tell how long that takes"},
    {"time", FOR_SIMULATE, VALUE_WORD, false, "N", "with --workers: stop when N pairs of runs could have been made on one"},
    {"seed", FOR_CL | FOR_SEARCHES | FOR_CORPUS | FOR_OMP, VALUE_WORD, false, "N", "seeds every random choice (default 1)"},
    {"strategy", FOR_TUNE, VALUE_WORD, false, "NAME", "learning (default), local, random; or one method alone: policy, nearest, bayes, evolve"},
    {"without", FOR_SEARCHES, VALUE_WORD, true, "LIST", "proposers to leave out of the strategy, to show what they are worth"},
    {"no-experience", FOR_TUNE, VALUE_NONE, false, "", "neither learn from earlier tunings, nor keep this one for later ones"},
    {"strategy", FOR_SIMULATE | FOR_CL | FOR_OMP, VALUE_WORD, false, "NAME", "learning (default); local, without a model; or random"},
    {"out", FOR_REPORT, VALUE_TEXT, false, "FILE", "where the page goes (default honecc-report.html); - prints it; also -o FILE"},
    {"out", FOR_EXPORT, VALUE_TEXT, false, "DIR", "where the files go; also -o DIR"},
    {"recipe", FOR_CL | FOR_TUNE | FOR_EXPLAIN | FOR_REPORT | FOR_EXEC, VALUE_TEXT, false, "DIR", "the recipe's folder (default honecc-recipe)"},
    {"json", FOR_CL | FOR_RUNS | FOR_EXPLAIN | FOR_REPORT | FOR_EXPERIENCE | FOR_DOCTOR | FOR_SIMULATE | FOR_FEATURES | FOR_CORPUS | FOR_OMP, VALUE_NONE, false, "", "print one JSON object"},
};
// clang-format on

void settings_add(Settings *settings, const char *name, const char *text) {
    strings_add_each(&settings->pairs, name, text, NULL);
}

void settings_add_files(Settings *settings, const Strings *files, const Strings *arguments) {
    for (int i = 0; i < files->count; i++)
        settings_add(settings, "file", files->items[i]);
    Buffer words = {0};
    for (int i = 0; i < arguments->count; i++)
        buffer_add_word(&words, arguments->items[i]);
    if (words.size)
        settings_add(settings, "args", words.data);
    buffer_release(&words);
}

const char *settings_get(const Settings *settings, const char *name) {
    return strings_value(&settings->pairs, name);
}

void settings_get_all(const Settings *settings, const char *name, Strings *texts) {
    strings_values(&settings->pairs, name, texts);
}

bool settings_is_on(const Settings *settings, const char *name) {
    return text_equal(settings_get(settings, name), "yes");
}

// Whether a default belongs to the other way of giving a build than the one that `settings` uses.
static bool is_overridden(const Settings *settings, const Settings *defaults, const char *name) {
    if (text_among(name, LIST("build", "clean", "run")))
        return settings_get(settings, "file") && settings_get(defaults, "build");
    if (text_among(name, LIST("file", "args", "flags", "program")))
        return settings_get(settings, "build") != NULL;
    return false;
}

void settings_merge_defaults(Settings *settings, const Settings *defaults) {
    Settings added = {0};
    for (int i = 0; i + 1 < defaults->pairs.count; i += 2) {
        const char *name = defaults->pairs.items[i];
        if (!is_overridden(settings, defaults, name) && !settings_get(settings, name))
            settings_add(&added, name, defaults->pairs.items[i + 1]);
    }
    strings_add_all(&settings->pairs, &added.pairs);
    settings_release(&added);
}

void settings_release(Settings *settings) {
    strings_release(&settings->pairs);
}

// `dashes` is how the user has to spell an option: "--" or "".
static const Option *find(const char *name, unsigned scopes, const char *dashes, Error *error) {
    const Option *nearest = NULL;
    int least = 3;
    for (const Option *option = options; option < options + COUNT(options); option++) {
        if (!(option->scopes & scopes))
            continue;
        int distance = text_distance(name, option->name);
        if (distance == 0)
            return option;
        if (distance < least) {
            least = distance;
            nearest = option;
        }
    }
    error_set(error, ERROR_USAGE, "there is no option %s%.100s", dashes, name);
    if (nearest)
        error_note(error, "Did you mean %s%s?", dashes, nearest->name);
    return NULL;
}

static bool take(Settings *settings, const Option *option, const char *text, const char *dashes,
                 Error *error) {
    if (!text || !*text)
        return error_set(error, ERROR_USAGE, "%s%s needs a value", dashes, option->name);
    if (!option->repeats && settings_get(settings, option->name))
        return error_set(error, ERROR_USAGE, "%s%s is given twice; keep one", dashes, option->name);
    settings_add(settings, option->name, text);
    return true;
}

static const char *expand_short_option(const char *argument, OptionScope scope) {
    if (!text_equal(argument, "-o"))
        return argument;
    if (scope & (FOR_TRAIN | FOR_CL | FOR_REPORT | FOR_EXPORT))
        return "--out";
    return scope == FOR_TUNE ? "--program" : argument;
}

int settings_take_option(Settings *settings, OptionScope scope, char *const *argv, Error *error) {
    const char *argument = expand_short_option(argv[0], scope);
    if (!text_starts(argument, "--")) {
        error_set(error, ERROR_USAGE, "there is no option %.100s", argument);
        if (scope == FOR_TUNE)
            error_note(error,
                       "Compiler flags go in --flags '...', and the program's arguments after --.");
        return 0;
    }
    const char *equals = strchr(argument, '=');
    char *name = text_slice(argument + 2, strcspn(argument + 2, "="));
    const Option *option = find(name, scope, "--", error);
    free(name);
    if (!option)
        return 0;
    if (option->kind == VALUE_NONE && equals) {
        error_set(error, ERROR_USAGE, "--%s takes no value", option->name);
        return 0;
    }
    const char *text = "yes";
    int used = 1;
    if (equals) {
        text = equals + 1;
    } else if (option->kind != VALUE_NONE) {
        text = argv[1];
        used = 2;
    }
    return take(settings, option, text, "--", error) ? used : 0;
}

// A key may be written in any letter case, with leading dashes, and with _ for -.
static char *option_name_of(const char *key) {
    char *name = text_copy(key + strspn(key, "-"));
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return name;
}

bool settings_take_key(Settings *settings, const char *key, const char *value, Error *error) {
    char *name = option_name_of(key);
    const Option *option = find(name, FOR_TUNE | FOR_INI, "", error);
    free(name);
    if (!option)
        return error_note(error, "The keys are the options of `honecc tune --help`.");
    bool is_pattern = text_equal(option->placeholder, "REGEX");
    char *text = ini_value_read(value, option->kind, is_pattern, error);
    if (!text)
        return false;
    bool taken = take(settings, option, text, "", error);
    free(text);
    return taken;
}

void settings_describe(OptionScope scope, Buffer *text) {
    for (const Option *option = options; option < options + COUNT(options); option++) {
        if (!(option->scopes & scope))
            continue;
        char *form = text_format("--%s %s%s", option->name, option->placeholder,
                                 option->repeats ? " ..." : "");
        buffer_format(text, "  %-22s %s\n", form, option->help);
        free(form);
    }
}
