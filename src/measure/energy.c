#include "measure/energy.h"

#include "process/process.h"
#include "util/file.h"
#include "util/path.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OTHER_METER "For any other meter: --meter CMD, where CMD prints the joules used so far."

enum { TIMEOUT_SECONDS = 30, PRINTED_LIMIT = 1 << 20 };

// Sets errno.
static bool read_line(const char *path, char line[static 64]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool read = fgets(line, 64, file) != NULL;
    fclose(file);
    return read;
}

static bool read_joules(const Meter *meter, const char *path, double *joules, Error *error) {
    char line[64], *end = line;
    errno = EINVAL;
    if (read_line(path, line))
        *joules = strtod(line, &end) / 1e6;
    if (end > line)
        return true;
    bool forbidden = errno == EACCES || errno == EPERM;
    error_system(error, "cannot read the energy counter %s", path);
    Buffer paths = {0};
    for (int i = 0; i < meter->count; i++)
        buffer_add_word(&paths, meter->counters[i]);
    if (forbidden)
        error_note(
            error,
            "Linux lets only root read it. To let everyone, until the next boot: sudo chmod a+r %s",
            buffer_text(&paths));
    buffer_release(&paths);
    return error_note(error, OTHER_METER);
}

// A package holds its cores and graphics but not its memory, and `psys` holds them all. The zones
// of intel-rapl-mmio repeat those of intel-rapl, which AMD's use too. Other drivers may call a zone
// "package" and count no energy.
static bool is_counted(const char *zone) {
    char *path = path_join(zone, "name"), name[64];
    bool counted = text_starts(path_base(zone), "intel-rapl:") && read_line(path, name) &&
                   (text_starts(name, "package") || text_starts(name, "dram"));
    free(path);
    return counted;
}

static bool add_zone(Meter *meter, const char *zone, Error *error) {
    char *range = path_join(zone, "max_energy_range_uj");
    int index = meter->count++;
    meter->counters[index] = path_join(zone, "energy_uj");
    bool read = read_joules(meter, range, &meter->ranges[index], error);
    free(range);
    return read;
}

static bool find_zones(Meter *meter, Error *error) {
    const char *named = getenv(POWERCAP_VARIABLE);
    const char *root = named && *named ? named : "/sys/class/powercap";
    Strings names = {0};
    folder_list(root, &names);
    bool ok = true;
    for (int i = 0; ok && i < names.count && meter->count < MOST_ZONES; i++) {
        char *zone = path_join(root, names.items[i]);
        if (is_counted(zone))
            ok = add_zone(meter, zone, error);
        free(zone);
    }
    strings_release(&names);
    if (!ok)
        return false;
    if (meter->count)
        return true;
    error_set(error, ERROR_USAGE,
              "energy needs a meter, and %s has no energy counter for a processor", root);
    error_note(error, "On Intel or AMD, outside a virtual machine: sudo modprobe intel_rapl_msr");
    return error_note(error, OTHER_METER);
}

bool meter_open(Meter *meter, Error *error) {
    bool opened = true;
    if (!meter->command && !meter->count)
        opened = find_zones(meter, error);
    if (opened)
        opened = meter_read(meter, &(MeterReading){0}, error);
    if (!opened && error->kind == ERROR_MACHINE)
        error->kind = ERROR_USAGE;
    return opened;
}

void meter_close(Meter *meter) {
    for (int i = 0; i < meter->count; i++)
        free(meter->counters[i]);
    *meter = (Meter){0};
}

static bool read_command(const char *command, double *joules, Error *error) {
    Job job = {.argv = SHELL(command),
               .output = capture_open(),
               .errors = capture_open(),
               .limits = {.seconds = TIMEOUT_SECONDS, .printed = PRINTED_LIMIT},
               .unpinned = true};
    Outcome outcome = {0};
    Buffer printed = {0};
    bool ran = process_run(&job, &outcome, error);
    capture_close(job.output, &printed);
    char *end;
    *joules = strtod(buffer_text(&printed), &end);
    bool read = ran && outcome.status == 0 && end > buffer_text(&printed) && isfinite(*joules);
    capture_close(job.errors, &printed);
    if (ran && !read) {
        error_set(error, ERROR_PROJECT, "the meter %s: %s",
                  outcome.status ? "fails" : "prints no number", command);
        process_quote(&printed, error);
        error_note(error, "It must print the joules used so far, as in 1234.56, and end.");
    }
    buffer_release(&printed);
    return read;
}

bool meter_read(const Meter *meter, MeterReading *reading, Error *error) {
    if (meter->command && !read_command(meter->command, &reading->joules[0], error))
        return false;
    for (int i = 0; i < meter->count; i++)
        if (!read_joules(meter, meter->counters[i], &reading->joules[i], error))
            return false;
    return true;
}

bool meter_since(const Meter *meter, const MeterReading *before, double *joules, Error *error) {
    MeterReading now = {0};
    if (!meter_read(meter, &now, error))
        return false;
    *joules = meter->command ? now.joules[0] - before->joules[0] : 0;
    for (int i = 0; i < meter->count; i++) {
        double used = now.joules[i] - before->joules[i];
        if (used < 0)
            used += meter->ranges[i];
        *joules += used;
    }
    if (*joules > 0)
        return true;
    error_set(error, ERROR_PROJECT, "the meter did not advance during a run: from %.15g to %.15g",
              before->joules[0], now.joules[0]);
    return error_note(error, "It must count all joules so far, not watts, and the workload must "
                             "last many of its steps.");
}
