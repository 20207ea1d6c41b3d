#include "toolchain/gcov.h"

#include <string.h>

enum { WORD = 4 };

// The version is the second word: "B20" and a letter for 12.0. GCC 12 gave the header a fourth
// word, and counts sizes in bytes where the earlier ones count words.
enum { VERSION_11 = 0x42313000, VERSION_12 = 0x42323000 };

uint32_t gcov_word(const Gcov *gcov, size_t index) {
    uint32_t word = 0;
    if ((index + 1) * WORD <= gcov->size)
        memcpy(&word, gcov->file.data + gcov->at + index * WORD, WORD);
    return word;
}

uint64_t gcov_count(const Gcov *gcov, size_t index) {
    return gcov_word(gcov, 2 * index) | (uint64_t)gcov_word(gcov, 2 * index + 1) << 32;
}

// The header of notes continues with the working folder and one more word.
Gcov gcov_open(Mapping file, bool notes) {
    Gcov gcov = {.file = file, .size = file.size};
    bool old = gcov_word(&gcov, 1) < VERSION_12;
    size_t words = old ? 3 : 4;
    gcov.lists_values = gcov_word(&gcov, 1) >= VERSION_11;
    gcov.unit = old ? WORD : 1;
    gcov.size = notes ? (words + 2) * WORD + gcov.unit * gcov_word(&gcov, words) : words * WORD;
    return gcov;
}

// A negative size stands for counters that are all zero.
bool gcov_next(Gcov *gcov) {
    size_t end = gcov->file.size;
    gcov->at += gcov->size;
    gcov->size = 2 * WORD;
    if (gcov->at + gcov->size > end)
        return false;
    gcov->tag = gcov_word(gcov, 0) & INT32_MAX;
    int32_t size = (int32_t)gcov_word(gcov, 1);
    gcov->at += 2 * WORD;
    gcov->size = size > 0 ? gcov->unit * (size_t)size : 0;
    return gcov->size <= end - gcov->at;
}

double gcov_total(const Gcov *gcov) {
    double total = 0;
    for (size_t i = 0; i < gcov->size / sizeof(uint64_t); i++)
        total += (double)gcov_count(gcov, i);
    return total;
}
