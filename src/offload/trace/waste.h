// Follows one process's events in their order, and books each copy and allocation that was
// needless.
//
// It remembers the live allocations, and the last content of a fixed number of host buffers.
#pragma once

#include "offload/events.h"
#include "offload/trace/trace.h"

typedef struct WasteDetector WasteDetector;

WasteDetector *waste_detector_new(Trace *trace);
// `site` is the index of the event's line and variable.
void waste_detector_take(WasteDetector *waste_detector, const Event *event, int site);
// Books what the process has left on its devices.
void waste_detector_close(WasteDetector *waste_detector);
