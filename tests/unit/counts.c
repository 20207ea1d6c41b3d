// GCC's profiles, in both of their layouts.
#include "toolchain/gcda.h"
#include "unit.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>

// One run of a program with a loop of 1000 trips and a function that is never called. For each,
// gcov-dump shows the arcs 1, 1000 and 0, 0.
// clang-format off
static const uint32_t by_gcc_11[] = {
    0x67636461, 0x4231342a, 0xbf8d36e5,
    0xa1000000, 2, 1, 1000,
    0x01000000, 3, 0x067072eb, 0x33fa3551, 0x3a3bff1e,
    0x01a10000, 4, 1, 0, 1000, 0,
    0x01af0000, 2, 1, 0,
    0x01000000, 3, 0x41e25752, 0xae096356, 0x154aaef7,
    0x01a10000, -4U, 0x01af0000, -2U, 0};
static const uint32_t by_gcc_12[] = {
    0x67636461, 0x4232322a, 0xbf8d3735, 0xb5d2e009,
    0xa1000000, 8, 1, 1000,
    0x01000000, 12, 0x067072eb, 0x33fa3551, 0x3a3bff1e,
    0x01a10000, 16, 1, 0, 1000, 0,
    0x01af0000, 8, 1, 0,
    0x01000000, 12, 0x41e25752, 0xae096356, 0x154aaef7,
    0x01a10000, -16U, 0x01af0000, -8U, 0};
// clang-format on

static double total_of(const uint32_t *words, size_t size) {
    Error error;
    Buffer packed = {0};
    char *folder = folder_make_temporary(&error),
         *member = path_join(folder, "000000000000002a.gcda"), *path = path_join(folder, "all");
    assert_true(file_write(member, words, size, &error) && gcda_pack(folder, &packed, &error) &&
                file_write(path, packed.data, packed.size, &error));
    double total = gcda_total(path, 0x2a);
    file_remove(folder);
    buffer_release(&packed);
    free(path);
    free(member);
    free(folder);
    return total;
}

TEST(arcs_are_counted_in_the_layouts_before_and_since_gcc_12) {
    assert_near(total_of(by_gcc_11, sizeof by_gcc_11), 1001, 0);
    assert_near(total_of(by_gcc_12, sizeof by_gcc_12), 1001, 0);
}

TEST(a_profile_that_is_cut_short_counts_its_whole_records) {
    const size_t whole = sizeof by_gcc_12;
    for (size_t size = 1; size < whole; size++)
        assert_near(total_of(by_gcc_12, size), size < 19 * sizeof *by_gcc_12 ? 0 : 1001, 0);
}

RUN_TESTS(CASE(arcs_are_counted_in_the_layouts_before_and_since_gcc_12),
          CASE(a_profile_that_is_cut_short_counts_its_whole_records))
