// Counts the joules that the machine uses: by Linux's powercap counters, or by a user's command.
#pragma once

#include "util/error.h"

// This variable names a folder to look in, in place of /sys/class/powercap.
#define POWERCAP_VARIABLE "HONECC_POWERCAP"

enum { MOST_ZONES = 64 };

// Starts as {0}, or with a command.
typedef struct {
    const char *command; // prints the joules used so far
    char *counters[MOST_ZONES];
    double ranges[MOST_ZONES]; // the joules at which each counter wraps around
    int count;
} Meter;

typedef struct {
    double joules[MOST_ZONES];
} MeterReading;

// Finds the counters, unless there is a command. The error says how to get a meter.
bool meter_open(Meter *meter, Error *error);
void meter_close(Meter *meter);

bool meter_read(const Meter *meter, MeterReading *reading, Error *error);
// Finds the joules used since `before`, during which a counter may have wrapped around once. Fails
// if the meter has not gone forward.
bool meter_since(const Meter *meter, const MeterReading *before, double *joules, Error *error);
