#include "dataflow/byte_state.h"

#include "util/memory.h"

// No normalised value is this high.
enum { NEW_VALUE = 5 };

ByteState byte_state_new(bool written) {
    return (ByteState){.original.host = written, .patched.host = written};
}

void byte_state_normalise(ByteState *byte) {
    uint8_t *const values[] = {&byte->original.host, &byte->original.device, &byte->patched.host,
                               &byte->patched.device};
    uint8_t numbers[NEW_VALUE + 1] = {0}, count = 0;
    for (int i = 0; i < COUNT(values); i++) {
        if (*values[i] && !numbers[*values[i]])
            numbers[*values[i]] = ++count;
        *values[i] = numbers[*values[i]];
    }
}

bool byte_state_is_present(const ByteState *byte) {
    return byte->references || byte->added;
}

bool byte_state_host_agrees(const ByteState *byte) {
    return !byte->original.host || byte->original.host == byte->patched.host;
}

bool byte_state_device_agrees(const ByteState *byte) {
    return !byte->original.device || byte->original.device == byte->patched.device;
}

bool byte_state_agrees(const ByteState *byte) {
    return !byte->added && byte_state_host_agrees(byte) && byte_state_device_agrees(byte);
}

void byte_state_write(ByteState *byte, bool on_device) {
    if (on_device)
        byte->original.device = byte->patched.device = NEW_VALUE;
    else
        byte->original.host = byte->patched.host = NEW_VALUE;
    byte_state_normalise(byte);
}

static void copy(Copies *copies, MapType direction) {
    if (direction & MAP_TO)
        copies->device = copies->host;
    if (direction & MAP_FROM)
        copies->host = copies->device;
}

void byte_state_map(ByteState *byte, MapTransfer transfer) {
    if (!byte_state_is_present(byte))
        copy(&byte->patched, transfer.patched & MAP_TO);
    if (transfer.added) {
        byte->added++;
        return;
    }
    if (!byte->references)
        copy(&byte->original, transfer.original & MAP_TO);
    if (byte->references < MANY_REFERENCES)
        byte->references++;
}

static void release(Copies *copies, MapType type) {
    copy(copies, type & MAP_FROM);
    copies->device = 0;
}

void byte_state_unmap(ByteState *byte, MapTransfer transfer, bool keeps_many) {
    if (transfer.added) {
        byte->added--;
    } else if (!keeps_many) {
        byte->references--;
        if (!byte->references)
            release(&byte->original, transfer.original);
    }
    if (!byte_state_is_present(byte))
        release(&byte->patched, transfer.patched);
}

void byte_state_update(ByteState *byte, MapTransfer transfer) {
    if (!transfer.added && byte->references)
        copy(&byte->original, transfer.original);
    if (byte_state_is_present(byte))
        copy(&byte->patched, transfer.patched);
}
