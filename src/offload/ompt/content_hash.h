// The hash of what a copy carries, which is most of what tracing costs.
#pragma once

#include <stdint.h>

uint64_t content_hash(uint64_t address, uint64_t bytes);
