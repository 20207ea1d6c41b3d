// One way to launch an OpenCL kernel, and when it may stand in for the application's own.
#pragma once

#include "util/hash.h"

enum { MOST_ARGUMENTS = 256, MOST_LANES = 64, MOST_MERGED_GROUPS = 64 };

// A variant computes indices into the launch and into a staged buffer as ints.
#define LONGEST_SIDE ((size_t)1 << 29)

#define VALUE_MACRO "honecc_value_%d"

// Unused dimensions are 1 in `global`. All of `local` is 0 if the driver is to choose.
typedef struct {
    int dimensions;
    size_t global[3], local[3];
} Range;

// A need is what a launch's argument must be like:
//
//   ""         anything
//   "=0a00"    just these bytes
//   "r", "w"   a buffer that is read, or written; no written one may overlap another
//   "r4096"    the same, of just this size
//   "s"        any integer; the source may be specialised for its value by variant_define_value
//   "l256"     local memory of just this size, for each of the application's groups
//
// Starts as {0}.
typedef struct {
    char *source; // NULL for the application's own
    Range range;
    Strings needs; // for each argument; may be none

    // If these are not 0, each work-item does so many items in x and y, and skips those beyond the
    // launch. The kernel then takes the launch's width and height as two more arguments, both ints.
    int items[2];
    int groups; // if not 0, each work-group does so many of the application's, side by side in x
    bool any_offset; // its source is right under a global offset below LONGEST_SIDE too
} Variant;

void variant_release(Variant *variant);
Hash variant_hash(const Variant *variant);
// For a variant that is valid at any size, and was tuned on the launch `tuned`: gives its range for
// another launch with the same groups. Returns false if no range comes near the tuned one.
bool variant_fit_range(const Variant *variant, const Range *tuned, const Range *launch,
                       Range *range);
// Returns the bytes to set for an argument to which the application has given `size`.
size_t variant_argument_size(const Variant *variant, int index, size_t size);
// If the variant can be specialised for the argument, appends the directive that does so. It goes
// before the source.
void variant_define_value(const Variant *variant, int index, const void *value, size_t size,
                          Buffer *directives);
double range_items(const Range *range);
// Ranges whose numbers of items lie between the same powers of two have one class.
int range_class(const Range *range);
Hash range_hash(Hash hash, const Range *range);
// "1024×768 in groups of 16×16". The caller frees it.
char *range_describe(const Range *range);
// The need for just these bytes. The caller frees it.
char *precondition_bytes(const void *bytes, size_t size);
// Takes such a need back to its bytes; false if it is none.
bool precondition_read_bytes(const char *need, Buffer *bytes);

// A source stands as a list of its lines, which is NULL if it is no UTF-8.
struct json_t;
struct json_t *lines_json(const char *text);
char *lines_read(const struct json_t *lines); // NULL if they are none
struct json_t *range_json(const Range *range);
bool range_read(const struct json_t *object, Range *range);
struct json_t *variant_json(const Variant *variant);
// `variant` must be released, whatever happens.
bool variant_read(const struct json_t *object, Variant *variant);
