#include "workload/google_benchmark.h"

#include "stats/compare.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIME "[0-9.e+-]+ [num]?s"
#define NO_SPREAD "^(?!.*_(?:stddev|cv) )"
#define CONSOLE_FLAG "--benchmark_format=console"
#define FILTER_VARIABLE "BENCHMARK_FILTER"
#define TIME_VARIABLE "BENCHMARK_MIN_TIME"

// A row has the name, the wall time, the CPU time and the iterations. The wall time counts only
// for a benchmark that asks for it.
static const char metric_pattern[] =
    NO_SPREAD "(?|\\S.*/(?:real|manual)_time.*? (" TIME ") +" TIME "|\\S.* " TIME " +(" TIME "))"
              " +[0-9]+(?: |$)";
static const char name_pattern[] =
    NO_SPREAD "(\\S.*?)(?:_mean|_median)? +" TIME " +" TIME " +[0-9]+(?: |$)";
static const char heading_pattern[] = "^Benchmark +Time +CPU +Iterations";
static const char *const varying_patterns[] = {metric_pattern, "_(stddev|cv|BigO|RMS) +[0-9]",
                                               "^-+$", heading_pattern};

// In seconds: what all benchmarks together should run for, and the bounds for each.
static const double suite_seconds = 0.8, least_seconds = 0.02, most_seconds = 0.25;

static bool has_text(Mapping printed, const char *text) {
    return printed.size && memmem(printed.data, printed.size, text, strlen(text));
}

// A flag can be added only to a command that is one program with its arguments.
static bool takes_flags(const char *command) {
    bool is_quoted = false;
    for (; *command; command++) {
        is_quoted ^= *command == '\'';
        if (!is_quoted && strchr(";&|<>()#\n", *command))
            return false;
    }
    return true;
}

static bool ask_for_table(Workloads *workloads, int index, Mapping printed) {
    char **command = &workloads->commands.items[index];
    bool is_other_format =
        has_text(printed, "name,iterations,real_time,cpu_time") ||
        (has_text(printed, "\"benchmarks\": [") && has_text(printed, "\"cpu_time\":"));
    if (!is_other_format || !takes_flags(*command) || strstr(*command, CONSOLE_FLAG))
        return false;
    char *longer = text_format("%s " CONSOLE_FLAG, *command);
    free(*command);
    *command = longer;
    return true;
}

// Adds no names unless the output has the table's heading.
static bool list_names(Mapping printed, Strings *names, Error *error) {
    Regex *heading = regex_new(heading_pattern, error), *row = regex_new(name_pattern, error);
    char *text = text_slice(printed.data, printed.size);
    Strings lines = {0};
    strings_split(&lines, text, "\r\n");
    bool has_heading = false, done = heading && row;
    for (int i = 0; done && i < lines.count; i++) {
        Mapping line = {lines.items[i], strlen(lines.items[i])};
        RegexMatch found;
        has_heading |= regex_find(heading, line, NULL);
        if (!has_heading || !regex_find(row, line, &found))
            continue;
        char *name = text_slice(line.data + found.start, found.end - found.start);
        if (strings_find(names, name) < 0)
            strings_add(names, name);
        free(name);
    }
    strings_release(&lines);
    free(text);
    regex_free(row);
    regex_free(heading);
    return done;
}

static bool take_metric(Workloads *workloads, Error *error) {
    for (int i = 0; i < COUNT(varying_patterns); i++)
        if (!output_match_ignore(&workloads->output_match, varying_patterns[i], error))
            return false;
    if (!metric_init(&workloads->metric, metric_pattern, false, error))
        return false;
    workloads->metric.is_cpu_time = true;
    return true;
}

static char *filter_for(char *const *names, int count) {
    Buffer filter = {0};
    for (int i = 0; i < count; i++) {
        buffer_add(&filter, i ? "|" : "^(");
        for (const char *at = names[i]; *at; at++)
            buffer_format(&filter, "%s%c", strchr(".[\\()*+?{|^$", *at) ? "\\" : "", *at);
    }
    buffer_add(&filter, ")$");
    return buffer_take(&filter);
}

// The library reads its flags from the environment too, and the command's own go before those.
static char *narrow(const char *command, const char *filter, double seconds) {
    Buffer narrowed = {0};
    char *setting = text_format(FILTER_VARIABLE "=%s", filter);
    char *flag = text_format("--benchmark_filter=%s", filter);
    buffer_add(&narrowed, "export");
    buffer_add_word(&narrowed, setting);
    if (!getenv(TIME_VARIABLE))
        buffer_format(&narrowed, " " TIME_VARIABLE "=%.2g", seconds);
    buffer_format(&narrowed, "; %s", command);
    if (strstr(command, "--benchmark_filter") && takes_flags(command))
        buffer_add_word(&narrowed, flag);
    free(flag);
    free(setting);
    return buffer_take(&narrowed);
}

static bool is_narrowed(const char *command) {
    return strstr(command, FILTER_VARIABLE "=") != NULL;
}

// The commands that have not been run yet keep their share of the room.
static int count_groups(const Strings *commands, int index, int name_count) {
    const char *command = commands->items[index];
    if (strstr(command, "--benchmark_filter") && !takes_flags(command))
        return 1;
    int room = (MOST_WORKLOADS - index) / (commands->count - index);
    return name_count < room ? name_count : room;
}

static void split(Strings *commands, int index, const Strings *names) {
    int groups = count_groups(commands, index, names->count);
    double seconds = fmax(least_seconds, fmin(most_seconds, suite_seconds / names->count));
    Strings all = {0};
    for (int i = 0; i < commands->count; i++) {
        if (i != index)
            strings_add(&all, commands->items[i]);
        for (int group = 0; i == index && group < groups; group++) {
            int first = names->count * group / groups, end = names->count * (group + 1) / groups;
            char *filter = filter_for(names->items + first, end - first);
            strings_adopt(&all, narrow(commands->items[i], filter, seconds));
            free(filter);
        }
    }
    strings_release(commands);
    *commands = all;
    progress_note("Google Benchmark: the cost is the geometric mean of %d benchmark%s, in %d "
                  "workload%s of which none may be slowed",
                  names->count, names->count > 1 ? "s" : "", groups, groups > 1 ? "s" : "");
}

static bool has_wall_times(const Strings *names) {
    for (int i = 0; i < names->count; i++)
        if (strstr(names->items[i], "/real_time") || strstr(names->items[i], "/manual_time"))
            return true;
    return false;
}

bool google_benchmark_adapt(Workloads *workloads, int index, Mapping printed, bool splits,
                            bool *changed, Error *error) {
    bool is_recognised = workloads->metric.text == metric_pattern;
    *changed = false;
    if (workloads->metric.text && !is_recognised)
        return true;
    *changed = splits && ask_for_table(workloads, index, printed);
    if (*changed || !has_text(printed, " Iterations"))
        return true;
    Strings names = {0};
    bool done = list_names(printed, &names, error);
    if (done && names.count && !is_recognised) {
        done = take_metric(workloads, error);
        *changed = true;
    }
    if (has_wall_times(&names))
        workloads->metric.is_cpu_time = false;
    if (done && names.count && splits && !is_narrowed(workloads->commands.items[index])) {
        split(&workloads->commands, index, &names);
        *changed = true;
    }
    strings_release(&names);
    return done;
}
