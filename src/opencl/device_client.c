#include "opencl/device_client.h"

#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"
#include "util/progress.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// A variant may take this many times what opening the original has, and a margin more.
static const double patience_factor = 5, margin_seconds = 10, inspection_seconds = 30;
enum { LOG_LIMIT = 1 << 20 };

// Takes the request over.
static bool ask(RpcPeer *peer, MessageType word, json_t *request, double patience, Buffer *answer,
                Fault *fault, Error *error) {
    char *text = json_dumps(request, JSON_COMPACT), *detail;
    RpcReply reply = text ? rpc_request(peer, word, text, patience, answer) : REPLY_CRASH;
    free(text);
    json_decref(request);
    if (reply == REPLY_CRASH) {
        *fault = (Fault){REJECTED_STATUS, "it crashes"};
    } else if (reply == REPLY_LATE) {
        *fault = (Fault){REJECTED_TIME, "it hangs, or its build never ends"};
    } else if (reply == REPLY_FAILED) {
        fault->rejection = (Rejection)strtol(buffer_text(answer), &detail, 10);
        snprintf(fault->detail, sizeof fault->detail, "%s", detail + (*detail == ' '));
    }
    if (fault->rejection && (fault->rejection != REJECTED_BUILD || word == REQUEST_OPEN))
        rpc_stop(peer);
    return reply == REPLY_DONE || reply == REPLY_FAILED || cancel_check(error);
}

// `wrapper` is a command to run it under, or empty.
static bool start(RpcPeer *peer, const Strings *wrapper, Error *error) {
    char *program = opencl_part("honecc-device", error);
    if (!program)
        return false;
    Strings arguments = {0};
    strings_add_all(&arguments, wrapper);
    strings_add_each(&arguments, program, "--serve", NULL);
    bool started = rpc_start(
        peer, (Job){arguments.items, .limits.memory = workers_memory() / 2, .unpinned = true},
        error);
    strings_release(&arguments);
    free(program);
    return started;
}

static json_t *opening(const DeviceClient *device_client, bool blind) {
    json_t *floats = json_array();
    for (int i = 0; i < device_client->capture->argument_count; i++)
        json_array_append_new(floats, json_integer(device_client->float_bytes[i]));
    return json_pack("{s:s,s:i,s:f,s:b,s:o}", "stem", device_client->capture->stem, "device",
                     blind ? 0 : device_client->device->index, "tolerance",
                     device_client->tolerance, "blind", blind, "floats", floats);
}

static bool revive(const DeviceClient *device_client, RpcPeer *peer, Buffer *answer, Fault *fault,
                   Error *error) {
    return start(peer, &(Strings){0}, error) &&
           ask(peer, REQUEST_OPEN, opening(device_client, false), INFINITY, answer, fault, error);
}

bool device_client_launch(DeviceClient *device_client, int *remote, const Variant *variant,
                          double *seconds, Fault *fault, Error *error) {
    int chosen = 0;
    while (*remote < 0 && chosen < MOST_REMOTES &&
           pthread_mutex_trylock(&device_client->remotes[chosen].lock) != 0)
        chosen++;
    if (*remote >= 0 || chosen == MOST_REMOTES) {
        chosen = *remote < 0 ? 0 : *remote;
        pthread_mutex_lock(&device_client->remotes[chosen].lock);
    }
    DeviceProcess *own = &device_client->remotes[ *remote = chosen];
    Buffer answer = {0};
    *fault = (Fault){0};
    bool done = (own->peer.running || revive(device_client, &own->peer, &answer, fault, error)) &&
                (fault->rejection || ask(&own->peer, REQUEST_STEP, variant_json(variant),
                                         device_client->patience, &answer, fault, error));
    *seconds = fault->rejection ? 0 : strtod(buffer_text(&answer), NULL);
    pthread_mutex_unlock(&own->lock);
    buffer_release(&answer);
    return done;
}

bool device_client_open(DeviceClient *device_client, Fault *fault, Error *error) {
    for (int i = 0; i < MOST_REMOTES; i++)
        device_client->remotes[i] = (DeviceProcess){.lock = PTHREAD_MUTEX_INITIALIZER};
    Buffer answer = {0};
    char *rest;
    double started = clock_now();
    *fault = (Fault){0};
    bool done = revive(device_client, &device_client->remotes[0].peer, &answer, fault, error);
    device_client->patience = patience_factor * (clock_now() - started) + margin_seconds;
    device_client->largest_group = strtoull(buffer_text(&answer), &rest, 10);
    if (done && !fault->rejection && strtol(rest, NULL, 10) == 0)
        *fault =
            (Fault){REJECTED_OUTPUT,
                    "its first launch changes no buffer, so nothing would show a wrong variant"};
    buffer_release(&answer);
    if (!done || fault->rejection)
        return done;
    done = device_client_launch(device_client, &(int){0},
                                &(Variant){.range = device_client->capture->range},
                                &device_client->seconds, fault, error);
    if (fault->rejection == REJECTED_OUTPUT)
        *fault = (Fault){REJECTED_OUTPUT, "its results vary from one launch to the next; for "
                                          "floating-point numbers, give --tolerance"};
    return done;
}

void device_client_close(DeviceClient *device_client) {
    for (int i = 0; i < MOST_REMOTES; i++)
        rpc_stop(&device_client->remotes[i].peer);
}

// Oclgrind interprets, so a group is made small; but a race takes two items.
static void shrink_group(Range *range) {
    for (int i = 0; i < range->dimensions; i++) {
        range->local[i] = i ? 2 : 5;
        while (range->global[i] % range->local[i])
            range->local[i]--;
    }
}

// Such as "Invalid read", or "Read-write data".
static bool are_of_a_kind(const Fault *a, const Fault *b) {
    size_t first = strcspn(a->detail, " "),
           both = first + (a->detail[first] ? 1 + strcspn(a->detail + first + 1, " ") : 0);
    return a->rejection == REJECTED_CHECK ? strncmp(a->detail, b->detail, both) == 0
                                          : b->rejection != REJECTED_NOT;
}

static bool inspect(const DeviceClient *device_client, const char *oclgrind, Variant variant,
                    bool any_group, Fault *fault, Error *error) {
    char *path = text_format("%s.oclgrind", device_client->capture->stem);
    Strings wrapper = {0};
    RpcPeer peer = {0};
    Buffer answer = {0}, log = {0};
    // Its optimiser makes instructions that its interpreter lacks.
    strings_add_each(&wrapper, oclgrind, "--build-options", "-cl-opt-disable", "--quick",
                     "--data-races", "--max-errors", "1", "--max-wgsize", "65536",
                     "--global-mem-size", "1073741824", "--local-mem-size", "16777216", "--log",
                     path, NULL);
    if (any_group)
        shrink_group(&variant.range);
    *fault = (Fault){0};
    bool done = start(&peer, &wrapper, error) &&
                ask(&peer, REQUEST_OPEN, opening(device_client, true), inspection_seconds, &answer,
                    fault, error) &&
                (fault->rejection || ask(&peer, REQUEST_STEP, variant_json(&variant),
                                         inspection_seconds, &answer, fault, error));
    rpc_stop(&peer);
    file_read(path, LOG_LIMIT, &log, &(Error){0});
    const char *first = buffer_text(&log) + strspn(buffer_text(&log), "\n");
    if (*first) {
        fault->rejection = REJECTED_CHECK;
        snprintf(fault->detail, sizeof fault->detail, "%.*s", (int)strcspn(first, "\n"), first);
    }
    file_remove(path);
    buffer_release(&log);
    buffer_release(&answer);
    strings_release(&wrapper);
    free(path);
    return done;
}

bool device_client_inspect(const DeviceClient *device_client, const Variant *variant,
                           bool any_group, Fault *fault, Error *error) {
    char *oclgrind = variant->source ? path_find_program("oclgrind") : NULL;
    Fault own = {0};
    *fault = (Fault){0};
    bool done = !oclgrind ||
                (inspect(device_client, oclgrind, *variant, any_group, fault, error) &&
                 (!fault->rejection || inspect(device_client, oclgrind,
                                               (Variant){.range = device_client->capture->range},
                                               any_group, &own, error)));
    if (own.rejection && are_of_a_kind(fault, &own)) {
        progress_warn(
            "Oclgrind cannot vouch for a tuned %s, since it faults the application's own too: %s",
            device_client->capture->kernel, own.detail);
        *fault = (Fault){0};
    }
    free(oclgrind);
    return done;
}
