// The entry point for libFuzzer. $FUZZ_TARGET names the target.
#include "fuzz.h"

#include "util/memory.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static Fuzz *run;
    if (!run)
        run = fuzz_open(getenv("FUZZ_TARGET"));
    Buffer input = {0};
    buffer_append(&input, bytes, size);
    input.data = memory_resize(input.data, size + 1); // so that ASan sees a read past the end
    run(&input);
    buffer_release(&input);
    return 0;
}
