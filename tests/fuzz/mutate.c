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

enum { SEED_LIMIT = 1 << 20, MOST_EDITS = 3, PATIENCE_SECONDS = 60 };

static const char *const awkward[] = {
    "0",    "-1",   "1e999", "nan",         "0.000001", "2147483648", "9223372036854775807",
    "null", "true", "\"",    "'",           "\\",       "\n",         "\r",
    " ",    ",",    "(",     ")",           "[",        "]",          "[]",
    "{}",   "\"\"", "\xFF",  "\xEF\xBB\xBF"};

typedef struct {
    size_t start, length;
} Span;

// A few bytes, or as often all that stands between two signs: an edit of that passes the syntax.
static Span pick(const Buffer *text, Random *random) {
    static const char signs[] = " \t\n\",:;=()[]{}";
    size_t start = (size_t)random_below(random, (int)text->size + 1);
    if (random_below(random, 2)) {
        size_t length = (size_t)random_below(random, 1 << random_below(random, 7));
        return (Span){start, length < text->size - start ? length : text->size - start};
    }
    start += strspn(text->data + start, signs);
    while (start && !strchr(signs, text->data[start - 1]))
        start--;
    return (Span){start, strcspn(text->data + start, signs)};
}

static void edit(Buffer *input, const Buffer *other, Random *random) {
    Span gone = pick(input, random), taken = pick(other, random);
    Buffer edited = {0};
    buffer_append(&edited, input->data, gone.start);
    int way = random_below(random, 8);
    if (way == 0)
        buffer_append(&edited, &(char){(char)random_bits(random)}, 1);
    else if (way <= 3)
        buffer_add(&edited, awkward[random_below(random, COUNT(awkward))]);
    for (int copies = way == 4 ? 40 : way == 5 || way == 6; copies; copies--)
        buffer_append(&edited, other->data + taken.start, taken.length);
    buffer_append(&edited, input->data + gone.start + gone.length,
                  input->size - gone.start - gone.length);
    buffer_release(input);
    *input = edited;
}

static bool try(Fuzz *run, Buffer *input, int last) {
    HOLD(pwrite(last, input->data, input->size, 0) == (ssize_t)input->size &&
         ftruncate(last, (off_t)input->size) == 0);
    // So that ASan sees a read past the end.
    input->data = memory_resize(input->data, input->capacity = input->size + 1);
    alarm(PATIENCE_SECONDS);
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
    int last = open(failed, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    Fuzz *run = fuzz_open(path_base(argv[1]));
    HOLD(names.count > 0);
    for (int i = 0; i < names.count; i++)
        HOLD(try(run, &seeds[i], last) != text_starts(names.items[i], "bad-"));

    long runs = strtol(argv[2], NULL, 10), taken = 0;
    Random random = {argv[3] ? strtoull(argv[3], NULL, 10) : 1};
    for (long i = 0; i < runs; i++) {
        const Buffer *seed = &seeds[random_below(&random, names.count)];
        Buffer input = {0};
        buffer_append(&input, seed->data, seed->size);
        for (int edits = 1 + random_below(&random, MOST_EDITS); edits; edits--)
            edit(&input, &seeds[random_below(&random, names.count)], &random);
        taken += try(run, &input, last);
        buffer_release(&input);
    }
    printf("%d seeds and %ld edits, of which %ld were taken\n", names.count, runs, taken);
    HOLD(taken > 0 && taken < runs);

    close(last);
    file_remove(failed);
    for (int i = 0; i < names.count; i++)
        buffer_release(&seeds[i]);
    strings_release(&names);
    free(seeds);
    free(failed);
    free(here);
    return 0;
}
