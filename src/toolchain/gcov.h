// Reads the records of GCC's files of counts (.gcda) and of notes (.gcno), as gcov-io.h has them.
#pragma once

#include "util/file.h"

#include <stdint.h>

enum {
    GCOV_SUMMARY = 0x21000000,   // the runs of the program
    GCOV_FUNCTION = 0x01000000,  // its identifier and two checksums
    GCOV_BLOCKS = 0x01410000,    // their number
    GCOV_ARCS = 0x01430000,      // a block, and for each arc from it a block and flags
    GCOV_COUNTS = 0x01a10000,    // of the arcs that are not on the spanning tree; none if all are 0
    GCOV_VALUES = 0x01a70000,    // the commonest divisors and lengths of copies
    GCOV_AVERAGE = 0x01ab0000,   // the sum of those lengths
    GCOV_ADDRESSES = 0x01ad0000, // the bits of the copies' addresses
};

typedef struct {
    Mapping file;
    size_t unit;       // of the records' sizes, in bytes
    bool lists_values; // each site has its own number of values, as since GCC 11
    uint32_t tag;      // without its highest bit, so that it fits an enum
    size_t at, size;   // of the current record's data
} Gcov;

Gcov gcov_open(Mapping file, bool notes);

// Moves to the next record. Returns false at the end.
bool gcov_next(Gcov *gcov);

// These return a 32-bit word or a 64-bit count of the current record, or 0 beyond its end.
uint32_t gcov_word(const Gcov *gcov, size_t index);
uint64_t gcov_count(const Gcov *gcov, size_t index);

// Returns the sum of the current record's counts.
double gcov_total(const Gcov *gcov);
