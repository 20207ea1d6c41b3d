#include "dataflow/machine.h"

#include "util/memory.h"

// No normalised value is this high.
enum { NEW_VALUE = 5 };

ByteState machine_new(bool written) {
    return (ByteState){.original.host = written, .patched.host = written};
}

void machine_normalise(ByteState *machine) {
    uint8_t *const values[] = {&machine->original.host, &machine->original.device,
                               &machine->patched.host, &machine->patched.device};
    uint8_t numbers[NEW_VALUE + 1] = {0}, count = 0;
    for (int i = 0; i < COUNT(values); i++) {
        if (*values[i] && !numbers[*values[i]])
            numbers[*values[i]] = ++count;
        *values[i] = numbers[*values[i]];
    }
}

bool machine_is_present(const ByteState *machine) {
    return machine->references || machine->added;
}

bool machine_host_agrees(const ByteState *machine) {
    return !machine->original.host || machine->original.host == machine->patched.host;
}

bool machine_device_agrees(const ByteState *machine) {
    return !machine->original.device || machine->original.device == machine->patched.device;
}

bool machine_agrees(const ByteState *machine) {
    return !machine->added && machine_host_agrees(machine) && machine_device_agrees(machine);
}

void machine_write(ByteState *machine, bool on_device) {
    if (on_device)
        machine->original.device = machine->patched.device = NEW_VALUE;
    else
        machine->original.host = machine->patched.host = NEW_VALUE;
    machine_normalise(machine);
}

static void copy(Copies *copies, MapType direction) {
    if (direction & MAP_TO)
        copies->device = copies->host;
    if (direction & MAP_FROM)
        copies->host = copies->device;
}

void machine_map(ByteState *machine, MapTransfer transfer) {
    if (!machine_is_present(machine))
        copy(&machine->patched, transfer.patched & MAP_TO);
    if (transfer.added) {
        machine->added++;
        return;
    }
    if (!machine->references)
        copy(&machine->original, transfer.original & MAP_TO);
    if (machine->references < MANY_REFERENCES)
        machine->references++;
}

static void release(Copies *copies, MapType type) {
    copy(copies, type & MAP_FROM);
    copies->device = 0;
}

void machine_unmap(ByteState *machine, MapTransfer transfer, bool keeps_many) {
    if (transfer.added)
        machine->added--;
    else if (!keeps_many && --machine->references == 0)
        release(&machine->original, transfer.original);
    if (!machine_is_present(machine))
        release(&machine->patched, transfer.patched);
}

void machine_update(ByteState *machine, MapTransfer transfer) {
    if (!transfer.added && machine->references)
        copy(&machine->original, transfer.original);
    if (machine_is_present(machine))
        copy(&machine->patched, transfer.patched);
}
