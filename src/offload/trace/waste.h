// Follows one process's events in order, and records each needless copy and allocation in the
// trace.
//
// It remembers the live allocations, and the last content of a fixed number of host buffers.
#pragma once

#include "offload/events.h"
#include "offload/trace/trace.h"

typedef struct WasteDetector WasteDetector;

WasteDetector *waste_detector_new(Trace *trace);
// `site` is the index of the event's line and variable.
void waste_detector_take(WasteDetector *detector, const Event *event, int site);
// Accounts for what the process has left on its devices, and frees the detector.
void waste_detector_close(WasteDetector *detector);
