#include "opencl/application.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/stop.h"
#include "opencl/host.h"
#include "opencl/menu.h"
#include "recipe/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TARGETS = 8 };
// A kind of launch with a smaller share of the time on devices is not tuned.
static const double least_share = 0.02;
static const double claim_share = 0.15, least_contest_seconds = 8, crossing_seconds = 1;

// One kind of launch that is worth tuning.
typedef struct {
    const Usage *usage;
    Capture capture;
    int float_bytes[MOST_ARGUMENTS];
} Target;

typedef struct {
    const Commission *commission;
    Harvest *harvest;
    Devices devices;
    const Device **chosen; // by --device
    int chosen_count;
    Kernels recipe; // the earlier one, and then the winners
    Host host;
    Target targets[MOST_TARGETS];
    int target_count;
    double weight;   // of the contests that are yet to come
    int won, in_use; // winners, and those of them for the application's own device
} Campaign;

static Showcase *show(const Campaign *campaign, const Target *target, const char *device,
                      const char *obstacle) {
    Showcase *showcase = APPEND(campaign->harvest->items, campaign->harvest->count);
    *showcase =
        (Showcase){text_copy(target->capture.kernel), range_describe(&target->capture.range),
                   text_copy(device), target->usage->seconds / fmax(1e-12, campaign->host.seconds),
                   obstacle ? text_copy(obstacle) : NULL};
    return showcase;
}

// Tells the layer what the arguments are.
static bool want(const Campaign *campaign, Target *target, Error *error) {
    const Device *device = devices_named(&campaign->devices, target->capture.device);
    if (target->capture.obstacle || !device)
        return error_set(error, ERROR_PROJECT, "%s",
                         target->capture.obstacle ? target->capture.obstacle
                                                  : "`honecc cl devices` does not list its device");
    Anatomy anatomy;
    char kinds[MOST_ARGUMENTS], *path = text_format("%s.wanted", target->capture.stem);
    bool done = anatomy_read(&target->capture, device, &anatomy, error) &&
                (anatomy.count || error_set(error, ERROR_PROJECT, "it has no arguments"));
    for (int i = 0; done && i < anatomy.count; i++)
        kinds[i] = anatomy.parameters[i].kind;
    memcpy(target->float_bytes, anatomy.float_bytes, sizeof target->float_bytes);
    done = done && file_write(path, kinds, (size_t)anatomy.count, error);
    anatomy_release(&anatomy);
    free(path);
    return done;
}

static bool choose_targets(Campaign *campaign, Error *error) {
    const Host *host = &campaign->host;
    bool done = true;
    for (int i = 0; done && i < host->count && campaign->target_count < MOST_TARGETS; i++) {
        if (i && host->usages[i].seconds < least_share * host->seconds)
            break;
        Target target = {&host->usages[i]};
        char *stem = host_stem(host, target.usage);
        done = capture_read(stem, &target.capture, error);
        free(stem);
        if (done && want(campaign, &target, error)) {
            campaign->targets[campaign->target_count++] = target;
            campaign->weight +=
                sqrt(target.usage->seconds + 1e-12) * fmax(1, campaign->chosen_count);
            continue;
        }
        done = done && error->kind == ERROR_PROJECT;
        if (done)
            show(campaign, &target, target.capture.device, error->message);
        capture_release(&target.capture);
    }
    for (int i = campaign->target_count + campaign->harvest->count; i < host->count; i++) {
        campaign->harvest->others++;
        campaign->harvest->others_share += host->usages[i].seconds / fmax(1e-12, host->seconds);
    }
    return done;
}

static bool check_budget(const Campaign *campaign, Error *error) {
    const Commission *commission = campaign->commission;
    double least = clock_now() - commission->started + host_claim_seconds(&campaign->host) +
                   least_contest_seconds * campaign->target_count * fmax(1, campaign->chosen_count);
    if (least <= commission->budget)
        return true;
    error_set(error, ERROR_USAGE,
              "a budget of %.0f s is too small: the application takes %.1f s, and has %d kernel%s "
              "to tune",
              commission->budget, arena_seconds(&campaign->host.arena), campaign->target_count,
              campaign->target_count == 1 ? "" : "s");
    return error_note(error, "This would do: --budget %.0fs", 10 * ceil(least / 5));
}

static double claim_seconds(const Campaign *campaign) {
    double least = host_claim_seconds(&campaign->host);
    return fmax(least, fmin(3 * least, claim_share * campaign->commission->budget));
}

// What an earlier contest leaves of its time goes to the later ones.
static SearchOptions options_for(Campaign *campaign, const Target *target, const Device *device) {
    const Commission *commission = campaign->commission;
    SearchOptions options = commission->search;
    double weight = sqrt(target->usage->seconds + 1e-12);
    double left = commission->started + commission->budget - claim_seconds(campaign) - clock_now();
    options.deadline = clock_now() + left * fmin(1, weight / campaign->weight);
    campaign->weight -= weight;
    options.tuning =
        hash_text(hash_text(capture_hash(&target->capture), device->name), options.strategy->name);
    options.tuning =
        hash_bytes(options.tuning, &commission->workloads.likeness.tolerance, sizeof(double));
    return options;
}

static void keep_winner(Campaign *campaign, const Contest *contest, const Anatomy *anatomy,
                        const Showcase *showcase) {
    const Capture *capture = contest->rig->capture;
    const Variant *variant = &contest_entrant(contest, contest->winner)->variant;
    TunedKernel entry = {text_copy(capture->kernel),
                         text_copy(showcase->device),
                         capture->program,
                         capture->range,
                         {variant->source ? text_copy(variant->source) : NULL, variant->range},
                         variant->source ? text_copy(anatomy->text.data) : NULL,
                         .gain = showcase->figure.gain,
                         .low = showcase->figure.low,
                         .high = showcase->figure.high};
    strings_add_all(&entry.variant.needs, &variant->needs);
    strings_add_all(&entry.decisions, &showcase->decisions);
    kernels_put(&campaign->recipe, &entry);
    campaign->won++;
    campaign->in_use += text_equal(capture->device, showcase->device);
}

static const TunedKernel *entry_for(const Campaign *campaign, const Capture *capture,
                                    const char *device) {
    return kernels_find(&campaign->recipe,
                        launch_key(capture->program, capture->kernel, &capture->range), device);
}

static Rig rig_for(const Campaign *campaign, const Target *target, const Device *device) {
    return (Rig){&target->capture, device, campaign->commission->workloads.likeness.tolerance,
                 target->float_bytes};
}

static bool hold_contest(Campaign *campaign, const Target *target, const Device *device,
                         Error *error) {
    const Capture *capture = &target->capture;
    SearchOptions options = options_for(campaign, target, device);
    Showcase *showcase = show(campaign, target, device->name, capture->obstacle);
    if (!capture->obstacle && !capture->argument_count)
        showcase->obstacle = text_copy(
            "in a further run it was not launched, or waits for an event of the application's");
    if (showcase->obstacle)
        return true;

    progress_note("tuning %s, %s, on %s: %.0f%% of the kernels' time", capture->kernel,
                  showcase->launch, device->name, 100 * showcase->share);
    const TunedKernel *earlier = entry_for(campaign, capture, device->name);
    Anatomy anatomy;
    Rig rig = rig_for(campaign, target, device);
    Menu menu = {&anatomy, &rig, target->usage->steady, earlier ? &earlier->decisions : NULL};
    Contest contest = {&rig};
    Fault fault = {0};
    bool done = anatomy_read(capture, device, &anatomy, error) && rig_open(&rig, &fault, error);
    if (done && !fault.rejection) {
        contest.field = menu_make(&menu);
        done = contest_run(&contest, options, error);
        harvest_add(campaign->harvest, &contest, showcase);
    }
    if (done && contest.winner != BASELINE)
        keep_winner(campaign, &contest, &anatomy, showcase);
    if (fault.rejection || (!done && error->kind == ERROR_PROJECT))
        showcase->obstacle = text_copy(fault.rejection ? fault.detail : error->message);
    contest_release(&contest);
    menu_release(&menu);
    rig_close(&rig);
    anatomy_release(&anatomy);
    return done || showcase->obstacle;
}

// `showcases` are the target's, one for each chosen device.
static bool cross_over(const Campaign *campaign, const Target *target, Showcase *showcases,
                       Error *error) {
    bool done = true;
    for (int on = 0; done && on < campaign->chosen_count; on++) {
        Rig rig = rig_for(campaign, target, campaign->chosen[on]);
        Fault fault = {showcases[on].obstacle ? REJECTED_STATUS : REJECTED_NOT};
        done = fault.rejection || rig_open(&rig, &fault, error);
        for (int of = 0; done && of < campaign->chosen_count; of++) {
            Showcase *showcase = &showcases[of];
            Verdict verdict = {.gain = of == on ? showcase->figure.gain : 0};
            if (showcase->figure.gain == 0)
                continue;
            if (!showcase->elsewhere)
                showcase->elsewhere = memory_new((size_t)campaign->chosen_count, sizeof(double));
            if (of != on && !fault.rejection)
                done = contest_measure(
                    &rig, &entry_for(campaign, &target->capture, showcase->device)->variant,
                    crossing_seconds, &verdict, error);
            showcase->elsewhere[on] = verdict.gain;
        }
        rig_close(&rig);
    }
    return done;
}

static bool tune_target(Campaign *campaign, Target *target, Error *error) {
    char *stem = text_copy(target->capture.stem);
    capture_release(&target->capture);
    bool done = capture_read(stem, &target->capture, error);
    free(stem);
    if (!campaign->chosen_count)
        return done &&
               hold_contest(campaign, target,
                            devices_named(&campaign->devices, target->capture.device), error);
    for (int i = 0; done && i < campaign->chosen_count; i++)
        done = hold_contest(campaign, target, campaign->chosen[i], error);
    Harvest *harvest = campaign->harvest;
    return done && (campaign->chosen_count == 1 ||
                    cross_over(campaign, target,
                               harvest->items + harvest->count - campaign->chosen_count, error));
}

// For devices that the application does not use: the kernels' gains, weighed by their shares.
static Figure replay_figure(const Harvest *harvest) {
    double costs[3] = {0}, all = 0;
    for (const Showcase *showcase = harvest->items; showcase < harvest->items + harvest->count;
         showcase++) {
        const double gains[3] = {showcase->figure.gain, showcase->figure.low,
                                 showcase->figure.high};
        all += showcase->share + 1e-12;
        for (int i = 0; i < 3; i++)
            costs[i] += (showcase->share + 1e-12) / fmax(1, gains[i]);
    }
    return (Figure){all / costs[0], all / costs[1], all / costs[2]};
}

static bool close_campaign(Campaign *campaign, Error *error) {
    const Commission *commission = campaign->commission;
    Harvest *harvest = campaign->harvest;
    char *staged = path_join(campaign->host.folder, "recipe");
    bool done = !campaign->in_use ||
                (kernels_save(&campaign->recipe, staged, error) &&
                 host_claim(&campaign->host, staged, claim_seconds(campaign), harvest, error));
    free(staged);
    if (campaign->won)
        harvest->replay = replay_figure(harvest);
    if (campaign->won && !campaign->in_use)
        harvest->basis = BASIS_REPLAY;
    return done && (!harvest->basis || kernels_save(&campaign->recipe, commission->recipe, error));
}

static bool prepare(Campaign *campaign, Error *error) {
    const Commission *commission = campaign->commission;
    RecipeState state = kernels_load(commission->recipe, &campaign->recipe, error);
    if ((state != RECIPE_LOADED && state != RECIPE_ABSENT) ||
        !devices_find(&campaign->devices, error))
        return false;
    campaign->chosen =
        (const Device **)memory_new((size_t)campaign->devices.count, sizeof(Device *));
    if (!commission_devices(commission, &campaign->devices, campaign->chosen,
                            &campaign->chosen_count, error))
        return false;
    for (int i = 0; i < campaign->chosen_count; i++)
        strings_add(&campaign->harvest->devices, campaign->chosen[i]->name);

    stop_at(commission->started + commission->budget);
    bool done = host_study(&campaign->host, commission, error) && choose_targets(campaign, error) &&
                (!campaign->target_count ||
                 (check_budget(campaign, error) && host_capture(&campaign->host, error)));
    stop_at(INFINITY);
    if (done || error->kind != ERROR_DEADLINE)
        return done;
    error_set(error, ERROR_PROJECT, "the first runs of the application have used up the budget");
    return error_note(error, "See that it ends by itself, and give a --budget of 30 times its "
                             "time, or a smaller input.");
}

bool application_tune(const Commission *commission, Harvest *harvest, Error *error) {
    Campaign *campaign = memory_new(1, sizeof *campaign);
    campaign->commission = commission;
    campaign->harvest = harvest;
    bool done = prepare(campaign, error);
    if (done)
        progress_phase("searching");
    for (int i = 0; done && i < campaign->target_count; i++)
        done = tune_target(campaign, &campaign->targets[i], error);
    done = done && close_campaign(campaign, error);
    if (done)
        arena_compared(&campaign->host.arena, &harvest->compared);

    for (int i = 0; i < campaign->target_count; i++)
        capture_release(&campaign->targets[i].capture);
    host_release(&campaign->host);
    kernels_release(&campaign->recipe);
    free((void *)campaign->chosen);
    devices_release(&campaign->devices);
    free(campaign);
    return done;
}
