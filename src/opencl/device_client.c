#include "opencl/device_client.h"

#include "launcher/layer.h"
#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"
#include "util/progress.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// A variant may take this many times as long as opening the original took, plus a margin.
static const double timeout_factor = 5, margin_seconds = 10, inspection_seconds = 10;
// Oclgrind needs some fifty bytes for each byte in which it looks for races.
enum { LOG_LIMIT = 1 << 20, MOST_RACED_BYTES = 64 << 20 };
// A process holds each memory up to three times, and the driver's compiler.
enum { COPIES = 3, COMPILER_BYTES = 512 << 20 };

// Takes ownership of the request. After any fault but a failed build, the process is stopped.
static bool send_request(RpcPeer *peer, MessageType type, json_t *request, double timeout,
                         Buffer *answer, Fault *fault, Error *error) {
    char *text = json_dumps(request, JSON_COMPACT);
    RpcReply reply = text ? rpc_request(peer, type, text, timeout, answer) : REPLY_CRASH;
    free(text);
    json_decref(request);
    if (reply == REPLY_CRASH) {
        *fault = (Fault){.rejection = REJECTED_STATUS, .detail = "it crashes"};
    } else if (reply == REPLY_LATE) {
        *fault = (Fault){.rejection = REJECTED_TIME, .detail = "it hangs, or its build never ends"};
    } else if (reply == REPLY_FAILED) {
        // The answer is the number of a Rejection, a space, and the detail.
        char *detail;
        fault->rejection = (Rejection)strtol(buffer_text(answer), &detail, 10);
        snprintf(fault->detail, sizeof fault->detail, "%s", detail + (*detail == ' '));
    }
    if (fault->rejection && (fault->rejection != REJECTED_BUILD || type == REQUEST_OPEN))
        rpc_stop(peer);
    if (reply == REPLY_DONE || reply == REPLY_FAILED)
        return true;
    return cancel_check(error);
}

// `wrapper` is a command to run it under, or empty.
static bool start_process(RpcPeer *peer, const Strings *wrapper, Error *error) {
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

static json_t *open_request(const DeviceClient *client, bool blind) {
    json_t *floats = json_array();
    for (int i = 0; i < client->capture->argument_count; i++)
        json_array_append_new(floats, json_integer(client->float_bytes[i]));
    return json_pack("{s:s,s:i,s:f,s:b,s:o,s:o}", "stem", client->capture->stem, "device",
                     blind ? 0 : client->device->index, "tolerance", client->tolerance, "blind",
                     blind, "floats", floats, "range", range_json(&client->capture->range));
}

static bool start_and_open(const DeviceClient *client, RpcPeer *peer, Buffer *answer, Fault *fault,
                           Error *error) {
    if (!start_process(peer, &(Strings){0}, error))
        return false;
    return send_request(peer, REQUEST_OPEN, open_request(client, false), INFINITY, answer, fault,
                        error);
}

// Locks a process and returns its index. For -1 it takes an idle one, or else waits for the first.
static int lock_process(DeviceClient *client, int wanted) {
    if (wanted < 0) {
        for (int i = 0; i < client->process_count; i++)
            if (pthread_mutex_trylock(&client->processes[i].lock) == 0)
                return i;
        wanted = 0;
    }
    pthread_mutex_lock(&client->processes[wanted].lock);
    return wanted;
}

bool device_client_launch(DeviceClient *client, int *process, const Variant *variant,
                          double *seconds, Fault *fault, Error *error) {
    *process = lock_process(client, *process);
    DeviceProcess *own = &client->processes[*process];
    Buffer answer = {0};
    *fault = (Fault){0};
    bool done = true;
    if (!own->peer.running)
        done = start_and_open(client, &own->peer, &answer, fault, error);
    if (done && !fault->rejection) {
        json_t *request = variant_json(variant);
        json_object_set_new(request, "timed", json_boolean(seconds));
        done =
            send_request(&own->peer, REQUEST_STEP, request, client->timeout, &answer, fault, error);
    }
    if (seconds)
        *seconds = fault->rejection ? 0 : strtod(buffer_text(&answer), NULL);
    pthread_mutex_unlock(&own->lock);
    buffer_release(&answer);
    return done;
}

bool device_client_open(DeviceClient *client, Fault *fault, Error *error) {
    for (int i = 0; i < MOST_PROCESSES; i++)
        client->processes[i] = (DeviceProcess){.lock = PTHREAD_MUTEX_INITIALIZER};
    size_t room = workers_memory() / 2 / (COPIES * capture_bytes(client->capture) + COMPILER_BYTES);
    client->process_count = (int)fmax(1, fmin(MOST_PROCESSES, (double)room));
    Buffer answer = {0};
    char *rest;
    double started = clock_now();
    *fault = (Fault){0};
    bool done = start_and_open(client, &client->processes[0].peer, &answer, fault, error);
    client->timeout = timeout_factor * (clock_now() - started) + margin_seconds;
    // The answer is the largest group, and then 0 if the launch has changed no buffer.
    client->largest_group = strtoull(buffer_text(&answer), &rest, 10);
    if (done && !fault->rejection && strtol(rest, NULL, 10) == 0)
        *fault = (Fault){
            .rejection = REJECTED_OUTPUT,
            .detail = "its first launch changes no buffer, so nothing would show a wrong variant"};
    buffer_release(&answer);
    if (!done || fault->rejection)
        return done;
    done = device_client_launch(client, &(int){0}, &(Variant){.range = client->capture->range},
                                &client->seconds, fault, error);
    if (fault->rejection == REJECTED_OUTPUT && !text_equal(fault->detail, UNEXPECTED_DETAIL))
        *fault = (Fault){.rejection = REJECTED_OUTPUT,
                         .detail = "its results vary from one launch to the next; for "
                                   "floating-point numbers, give --tolerance"};
    return done;
}

void device_client_close(DeviceClient *client) {
    for (int i = 0; i < MOST_PROCESSES; i++)
        rpc_stop(&client->processes[i].peer);
}

bool device_client_time_on_zeros(DeviceClient *client, const Variant *variant, double timeout,
                                 double *seconds, Error *error) {
    json_t *request = variant_json(variant);
    json_object_set_new(request, "zeros", json_true());
    Buffer answer = {0};
    Fault fault = {0};
    bool done = send_request(&client->processes[0].peer, REQUEST_STEP, request, timeout, &answer,
                             &fault, error);
    *seconds = fault.rejection ? 0 : strtod(buffer_text(&answer), NULL);
    buffer_release(&answer);
    return done;
}

// Oclgrind is a slow interpreter, so a group is made small. A data race still needs two items.
static void shrink_group(Range *range) {
    for (int i = 0; i < range->dimensions; i++) {
        range->local[i] = i ? 2 : 5;
        while (range->global[i] % range->local[i])
            range->local[i]--;
    }
}

// Oclgrind's findings are of one kind if they share two first words, such as "Invalid read".
static bool is_same_kind(const Fault *a, const Fault *b) {
    if (a->rejection != REJECTED_CHECK)
        return b->rejection != REJECTED_NOT;
    size_t length = strcspn(a->detail, " ");
    if (a->detail[length])
        length += 1 + strcspn(a->detail + length + 1, " ");
    return strncmp(a->detail, b->detail, length) == 0;
}

static bool run_oclgrind(const DeviceClient *client, const char *oclgrind, Variant variant,
                         bool any_group, Fault *fault, Error *error) {
    char *path = text_format("%s.oclgrind", client->capture->stem);
    Strings wrapper = {0};
    RpcPeer peer = {0};
    Buffer answer = {0}, log = {0};
    // Oclgrind's optimiser makes instructions that its interpreter lacks.
    strings_add_each(&wrapper, oclgrind, "--build-options", "-cl-opt-disable", "--quick",
                     "--max-errors", "1", "--max-wgsize", "65536", "--global-mem-size",
                     "68719476736", "--local-mem-size", "16777216", "--log", path, NULL);
    if (capture_bytes(client->capture) <= MOST_RACED_BYTES)
        strings_add(&wrapper, "--data-races");
    if (any_group)
        shrink_group(&variant.range);
    *fault = (Fault){0};
    bool done = start_process(&peer, &wrapper, error);
    if (done)
        done = send_request(&peer, REQUEST_OPEN, open_request(client, true), inspection_seconds,
                            &answer, fault, error);
    if (done && !fault->rejection)
        done = send_request(&peer, REQUEST_STEP, variant_json(&variant), inspection_seconds,
                            &answer, fault, error);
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

bool device_client_inspect(const DeviceClient *client, const Variant *variant, bool any_group,
                           Fault *fault, Error *error) {
    char *oclgrind = variant->source ? path_find_program("oclgrind") : NULL;
    *fault = (Fault){0};
    if (!oclgrind)
        return true;
    Variant original = {.range = client->capture->range};
    Fault own = {0};
    bool done = run_oclgrind(client, oclgrind, *variant, any_group, fault, error);
    if (fault->rejection == REJECTED_TIME) {
        progress_note("Oclgrind found nothing in the part of a tuned %s that it had time for",
                      client->capture->kernel);
        *fault = (Fault){0};
    }
    if (done && fault->rejection)
        done = run_oclgrind(client, oclgrind, original, any_group, &own, error);
    if (own.rejection && is_same_kind(fault, &own)) {
        progress_warn("Oclgrind cannot check a tuned %s, since it reports errors in the "
                      "application's own too: %s",
                      client->capture->kernel, own.detail);
        *fault = (Fault){0};
    }
    free(oclgrind);
    return done;
}
