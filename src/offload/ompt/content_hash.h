// Hashes the bytes of a copy, which is most of the cost of tracing.
#pragma once

#include <stdint.h>

uint64_t content_hash(uint64_t address, uint64_t bytes);
