// Models one byte of memory in the original and in the patched program, run side by side. Each
// program has a host copy and a device copy, and follows OpenMP's reference counting.
//
// A value is a small number that only says which of the four copies are equal. 0 is an
// uninitialised value: where the original program has 0, the patched one may have anything.
#pragma once

#include "ir/probes.h"

#include <stdint.h>

// The count of references saturates: this value stands for itself and every higher count.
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
    bool added; // the directive is only in the patched program
    MapType original, patched;
} MapTransfer;

// Returns a newly allocated byte, which is not on the device.
ByteState byte_state_new(bool written);
// Renumbers the values, so that equivalent states compare and hash as equal.
void byte_state_normalise(ByteState *byte);

// Whether the patched program has the byte on the device.
bool byte_state_is_present(const ByteState *byte);
// Whether a read would see the same in both programs.
bool byte_state_host_agrees(const ByteState *byte);
bool byte_state_device_agrees(const ByteState *byte);
// Whether the two programs cannot be told apart, by a read or by what is mapped.
bool byte_state_agrees(const ByteState *byte);

void byte_state_write(ByteState *byte, bool on_device);
void byte_state_map(ByteState *byte, MapTransfer transfer);
// Drops a reference. `keeps_many` is the case in which a saturated count stays saturated.
void byte_state_unmap(ByteState *byte, MapTransfer transfer, bool keeps_many);
void byte_state_update(ByteState *byte, MapTransfer transfer);
