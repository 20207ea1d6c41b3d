#include "recipe/sketch.h"

#include "util/file.h"

#include <ctype.h>
#include <string.h>

// Shorter lines, such as braces, are in every source.
enum { SHORTEST_LINE = 8 };

// Each byte of the sketch comes from its own permutation of the lines' hashes.
static void add_line(const char *start, const char *end, Hash least[SKETCH_BYTES]) {
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    if (end - start < SHORTEST_LINE || *start == '#')
        return;
    Hash hash = hash_bytes(0, start, (size_t)(end - start));
    for (int i = 0; i < SKETCH_BYTES; i++) {
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
        if (!least[i] || hash < least[i])
            least[i] = hash;
    }
}

Hash sketch_of_file(const char *path) {
    Mapping file;
    Hash least[SKETCH_BYTES] = {0}, sketch = 0;
    if (!file_exists(path) || !file_map(path, &file, &(Error){0}))
        return 0;
    for (size_t at = 0; at < file.size;) {
        const char *end = memchr(file.data + at, '\n', file.size - at);
        if (!end)
            end = file.data + file.size;
        add_line(file.data + at, end, least);
        at = (size_t)(end - file.data) + 1;
    }
    mapping_release(&file);
    for (int i = 0; i < SKETCH_BYTES; i++)
        sketch = sketch << 8 | (least[i] >> 8 & 0xff);
    return sketch;
}

int sketch_agreement(Hash a, Hash b) {
    int agreeing = 0;
    for (int i = 0; a && b && i < SKETCH_BYTES; i++)
        agreeing += ((a ^ b) >> 8 * i & 0xff) == 0;
    return agreeing;
}
