// Command lines, with an argument on each line of the input; and what stands in for them.
#include "fuzz.h"

#include "cli/ini.h"
#include "cli/requests.h"
#include "cli/train_options.h"
#include "toolchain/command.h"
#include "toolchain/response_file.h"

#include <math.h>
#include <string.h>

static bool read_values(const Settings *settings, OptionScope scope, Error *error) {
    if (scope == FOR_SIMULATE)
        return requests_simulation(settings, &(Simulation){0}, error);
    if (scope == FOR_TRAIN)
        return pool_options_read(settings, &(PoolOptions){0}, error) &&
               train_options_read(settings, &(TrainOptions){0}, error);
    Request request;
    fuzz_file("main.c", &(Buffer){0});
    bool read = requests_request(settings, true, &request, error);
    HOLD(!read || (request.build && request.budget > 0 && request.jobs > 0));
    for (int i = 0; read && i < request.limit_count; i++)
        free(limit_describe(&request.limits[i], request.limits[i].most));
    request_release(&request);
    return read;
}

// The first word is the subcommand.
bool fuzz_options(const Buffer *input) {
    Strings words = {0};
    strings_split(&words, buffer_text(input), "\n");
    const char *first = words.count ? words.items[0] : "";
    OptionScope scope = FOR_TUNE;
    if (text_equal(first, "simulate"))
        scope = FOR_SIMULATE;
    else if (text_equal(first, "train"))
        scope = FOR_TRAIN;
    Settings settings = {0};
    Error error = {0};
    int used = 1;
    for (int at = 1; used && at < words.count; at += used) {
        used = settings_take_option(&settings, scope, words.items + at, &error);
        HOLD(at + used <= words.count);
    }
    bool read = used && read_values(&settings, scope, &error);
    settings_release(&settings);
    strings_release(&words);
    return fuzz_outcome(read, &error);
}

bool fuzz_ini(const Buffer *input) {
    Settings settings = {0};
    Error error = {0};
    fuzz_file(INI_FILE, input);
    bool read = ini_merge_defaults(&settings, &error) && read_values(&settings, FOR_TUNE, &error);
    HOLD(read || error.kind == ERROR_USAGE);
    settings_release(&settings);
    return fuzz_outcome(read, &error);
}

// The parts of a call compile each of its sources once, and link only if it does.
static void check_parts(const CompilerCommand *call) {
    CompilerCommand *parts;
    int count = call_split(call, "scratch", &parts), sources = 0, links = 0;
    for (int i = 0; i < count; i++) {
        sources += parts[i].source_count;
        links += parts[i].links;
        HOLD(parts[i].output);
        call_release(&parts[i]);
    }
    HOLD(sources == call->source_count && links == call->links);
    free(parts);
}

bool fuzz_call(const Buffer *input) {
    Strings words = {0};
    strings_split(&words, buffer_text(input), "\n");
    if (!words.count)
        return false;
    CompilerCommand call;
    call_read(&words, &call);
    bool understood = !call.obstacle;
    if (understood) {
        check_parts(&call);
        (void)call_is_hardened(&call);
        for (int i = 0; i < call.arguments.count; i++)
            free(call_linked_file(&call, i, "."));
    }
    call_release(&call);
    return understood;
}

// What is written to a response file is read as the same arguments.
static void check_shortened(const Strings *words) {
    enum { TOO_LONG = 101 << 10 };
    Strings call = {0}, again = {0};
    strings_add_all(&call, words);
    strings_adopt(&call, text_format("%0*d", TOO_LONG, 0));
    Hash before = hash_strings(0, &call);
    HOLD(response_shorten(&call, "shorter", &(Error){0}) && call.count == 2);
    HOLD(response_expand(call.items, &again) && hash_strings(0, &again) == before);
    strings_release(&again);
    strings_release(&call);
}

bool fuzz_response(const Buffer *input) {
    // It is to name no file outside the scratch folder.
    if (memchr(buffer_text(input), '/', input->size))
        return false;
    Strings words = {0};
    fuzz_file("outer", input);
    fuzz_file("inner", &(Buffer){"-O2 'a b.c'", 11});
    file_remove("shorter");
    bool read = response_expand((char *[]){"cc", "@outer", NULL}, &words);
    if (read && hash_text(0, input->data) % 16 == 0)
        check_shortened(&words);
    strings_release(&words);
    return read;
}

// What a workload prints: it is like itself, and its metric is a cost or none.
bool fuzz_printed(const Buffer *input) {
    Mapping printed = {buffer_text(input), input->size};
    OutputMatch output_match = {.tolerance = 1e-6};
    Metric metric = {0};
    Difference difference;
    HOLD(output_match_ignore(&output_match, "^elapsed", &(Error){0}) &&
         metric_init(&metric, "took (.*)", false, &(Error){0}));
    HOLD(output_match_holds(&output_match, printed, printed, &difference));
    Mapping first = {printed.data, printed.size / 2},
            second = {first.data + first.size, printed.size - first.size};
    HOLD(output_match_holds(&output_match, first, second, &difference) ==
         output_match_holds(&output_match, second, first, &difference));
    MetricReading metric_reading = metric_read(&metric, printed);
    double cost = metric_cost(&metric, &metric_reading, &metric_reading);
    HOLD(cost >= 0 && isfinite(cost));
    metric_release(&metric);
    output_match_release(&output_match);
    return cost > 0;
}
