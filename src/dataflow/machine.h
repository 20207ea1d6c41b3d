// One byte of memory in the program as it is and in the patched program, run side by side.
//
// A value is a small number that only says which of the four copies are equal. 0 is a value that
// nothing has written, which any other may stand for.
#pragma once

#include "ir/probes.h"

#include <stdint.h>

// A count of references that is this high may be any higher one.
enum { MANY_REFERENCES = 3 };

typedef struct {
    uint8_t host, device;
} Copies;

typedef struct {
    Copies original, patched;
    uint8_t references; // to the device's copy, by the program's own directives
    uint8_t added;      // by those of the patch
} ByteState;

// What a directive does to the byte in each of the two programs.
typedef struct {
    bool added; // and then it is only in the patched one
    MapType original, patched;
} MapTransfer;

// A byte that is new, and written or not.
ByteState machine_new(bool written);
// Numbers the values in one order, so that equal machines have equal bytes.
void machine_normalise(ByteState *machine);

bool machine_is_present(const ByteState *machine);
// Whether a read would see the same in both programs.
bool machine_host_agrees(const ByteState *machine);
bool machine_device_agrees(const ByteState *machine);
// Whether nothing at all tells them apart.
bool machine_agrees(const ByteState *machine);

void machine_write(ByteState *machine, bool on_device);
void machine_map(ByteState *machine, MapTransfer transfer);
// Takes a reference away, unless `keeps_many`.
void machine_unmap(ByteState *machine, MapTransfer transfer, bool keeps_many);
void machine_update(ByteState *machine, MapTransfer transfer);
