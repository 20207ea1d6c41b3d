// Runs a target on its seeds, and then on random edits of them. The same arguments give the same
// run.
//
//   mutate SEEDS/TARGET RUNS [SEED]
//
// A seed must be taken, unless its name starts with `bad-`; then it must be refused. After a
// failure, TARGET.failed in the working folder holds the input.
#include "fuzz.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/random.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SEED_LIMIT = 1 << 20, MOST_EDITS = 3, TIMEOUT_SECONDS = 60 };

static const char *const awkward[] = {
    "0",    "-1",   "1e999", "nan",         "0.000001", "2147483648", "9223372036854775807",
    "null", "true", "\"",    "'",           "\\",       "\n",         "\r",
    " ",    ",",    "(",     ")",           "[",        "]",          "[]",
    "{}",   "\"\"", "\xFF",  "\xEF\xBB\xBF"};

typedef struct {
    size_t start, length;
} ByteRange;

// Picks a few bytes or, as often, a whole token. An edit of a token tends to keep the syntax valid.
static ByteRange pick(const Buffer *text, Random *random) {
    static const char delimiters[] = " \t\n\",:;=()[]{}";
    size_t start = (size_t)random_below(random, (int)text->size + 1);
    if (random_below(random, 2)) {
        size_t length = (size_t)random_below(random, 1 << random_below(random, 7));
        if (length > text->size - start)
            length = text->size - start;
        return (ByteRange){.start = start, .length = length};
    }
    start += strspn(text->data + start, delimiters);
    while (start && !strchr(delimiters, text->data[start - 1]))
        start--;
    return (ByteRange){.start = start, .length = strcspn(text->data + start, delimiters)};
}

// Adds a random byte, an awkward word, 40 copies of `piece`, one copy, or nothing.
static void add_replacement(Buffer *edited, Mapping piece, Random *random) {
    int choice = random_below(random, 8);
    if (choice == 0) {
        buffer_append(edited, &(char){(char)random_bits(random)}, 1);
    } else if (choice <= 3) {
        buffer_add(edited, awkward[random_below(random, COUNT(awkward))]);
    } else if (choice <= 6) {
        for (int copies = choice == 4 ? 40 : 1; copies; copies--)
            buffer_append(edited, piece.data, piece.size);
    }
}

static void edit(Buffer *input, const Buffer *other, Random *random) {
    ByteRange replaced = pick(input, random);
    ByteRange borrowed = pick(other, random);
    size_t rest = replaced.start + replaced.length;
    Buffer edited = {0};
    buffer_append(&edited, input->data, replaced.start);
    add_replacement(
        &edited, (Mapping){.data = other->data + borrowed.start, .size = borrowed.length}, random);
    buffer_append(&edited, input->data + rest, input->size - rest);
    buffer_release(input);
    *input = edited;
}

static bool try(Fuzz *run, Buffer *input, int failure_file) {
    HOLD(pwrite(failure_file, input->data, input->size, 0) == (ssize_t)input->size &&
         ftruncate(failure_file, (off_t)input->size) == 0);
    // With no spare capacity, ASan sees a read past the end.
    input->capacity = input->size + 1;
    input->data = memory_resize(input->data, input->capacity);
    alarm(TIMEOUT_SECONDS);
    return run(input);
}

static Buffer *read_seeds(const char *folder, Strings *names) {
    folder_list(folder, names);
    Buffer *seeds = memory_new((size_t)names->count, sizeof *seeds);
    for (int i = 0; i < names->count; i++) {
        char *path = path_join(folder, names->items[i]);
        buffer_add(&seeds[i], "");
        HOLD(file_read(path, SEED_LIMIT, &seeds[i], &(Error){0}));
        free(path);
    }
    return seeds;
}

int main(int argc, char **argv) {
    HOLD(argc == 3 || argc == 4);
    Strings names = {0};
    Buffer *seeds = read_seeds(argv[1], &names);
    char *here = path_current(), *failed = text_format("%s/%s.failed", here, path_base(argv[1]));
    int failure_file = open(failed, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    Fuzz *run = fuzz_open(path_base(argv[1]));
    HOLD(names.count > 0);
    for (int i = 0; i < names.count; i++)
        HOLD(try(run, &seeds[i], failure_file) != text_starts(names.items[i], "bad-"));

    long runs = strtol(argv[2], NULL, 10), taken = 0;
    Random random = {argv[3] ? strtoull(argv[3], NULL, 10) : 1};
    for (long i = 0; i < runs; i++) {
        const Buffer *seed = &seeds[random_below(&random, names.count)];
        Buffer input = {0};
        buffer_append(&input, seed->data, seed->size);
        for (int edits = 1 + random_below(&random, MOST_EDITS); edits; edits--)
            edit(&input, &seeds[random_below(&random, names.count)], &random);
        taken += try(run, &input, failure_file);
        buffer_release(&input);
    }
    printf("%d seeds and %ld edits, of which %ld were taken\n", names.count, runs, taken);
    HOLD(taken > 0 && taken < runs);

    close(failure_file);
    file_remove(failed);
    for (int i = 0; i < names.count; i++)
        buffer_release(&seeds[i]);
    strings_release(&names);
    free(seeds);
    free(failed);
    free(here);
    return 0;
}
