// Follows one process's events in their order, and books each copy and allocation that was
// needless.
//
// It remembers the live allocations, and the last content of a fixed number of host buffers.
#pragma once

#include "inject/events.h"
#include "offload/trace.h"

typedef struct Ledger Ledger;

Ledger *ledger_new(Trace *trace);
// `flow` is the index of the event's line and variable.
void ledger_take(Ledger *ledger, const Event *event, int flow);
// Books what the process has left on its devices.
void ledger_close(Ledger *ledger);
