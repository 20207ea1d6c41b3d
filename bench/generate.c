// Writes the benchmark's inputs, the same bytes for the same arguments.
//
//   generate prose SEED BYTES     sentences over a made-up vocabulary
//   generate records SEED BYTES   log lines with numbers and identifiers
//   generate sat SEED VARIABLES   random 3-SAT at the hard ratio of clauses
//   generate colour SEED VERTICES four-colouring of a random graph, as CNF
//   generate voice SEED BYTES     buzzing vowels and pauses, as 16-bit samples at 8 kHz
//   generate chords SEED BYTES    three tones at a time over noise, in the same format
//   generate family SEED LENGTH   a few closely related proteins, as FASTA
//   generate peptides SEED COUNT  many short and distantly related ones
//   generate picture SEED SIDE    a square of soft shapes with grain, as bytes of red, green and
//   blue generate bitmap SEED SIDE     the same shapes in black and white, eight pixels in a byte
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 4096, WORD_SIZE = 16, COLOURS = 4 };

static uint64_t state;
static char vocabulary[WORDS][WORD_SIZE];

// Returns a random number from 0 to `bound` - 1.
static int below(long bound) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)bound);
}

static void invent_words(void) {
    for (int word = 0; word < WORDS; word++) {
        int length = 2 + below(4) + below(6);
        for (int i = 0; i < length; i++) {
            const char *letters = i % 2 ? "aaeeeiioouy" : "bcddfghkllmnnprrsstttvw";
            vocabulary[word][i] = letters[below((long)strlen(letters))];
        }
    }
}

// The first words are the most frequent, as in a language.
static const char *some_word(void) {
    return vocabulary[below(1 + below(1 + below(1 + below(WORDS))))];
}

static void write_prose(long bytes) {
    while (bytes > 0) {
        for (int words = 4 + below(14); words > 0; words--)
            bytes -= printf("%s%s", some_word(), below(12) ? " " : ", ");
        bytes -= printf("%s.\n", some_word());
    }
}

static void write_records(long bytes) {
    for (long stamp = 1700000000; bytes > 0; stamp += below(40)) {
        bytes -= printf("%ld node-%02d ", stamp, below(24));
        bytes -= printf("GET /%s", some_word());
        bytes -= printf("/%s", some_word());
        bytes -= printf("?id=%06x ", below(1 << 22));
        bytes -= printf("status=%d ", below(20) ? 200 : 404);
        bytes -= printf("bytes=%d\n", below(1 + below(90000)));
    }
}

static void write_sat(long variables) {
    long clauses = variables * 430 / 100;
    printf("p cnf %ld %ld\n", variables, clauses);
    for (long clause = 0; clause < clauses; clause++) {
        for (int i = 0; i < 3; i++) {
            int variable = 1 + below(variables);
            printf("%d ", below(2) ? variable : -variable);
        }
        puts("0");
    }
}

static void write_colouring(long vertices) {
    long edges = vertices * 46 / 10;
    printf("p cnf %ld %ld\n", vertices * COLOURS, vertices + edges * COLOURS);
    for (long vertex = 0; vertex < vertices; vertex++) {
        for (int colour = 1; colour <= COLOURS; colour++)
            printf("%ld ", vertex * COLOURS + colour);
        puts("0");
    }
    for (long edge = 0; edge < edges; edge++) {
        long from = below(vertices);
        long to = (from + 1 + below(vertices - 1)) % vertices;
        for (int colour = 1; colour <= COLOURS; colour++)
            printf("-%ld -%ld 0\n", from * COLOURS + colour, to * COLOURS + colour);
    }
}

static void write_sample(int sample) {
    putchar((int)((unsigned)sample & 0xff));
    putchar((int)((unsigned)sample >> 8 & 0xff));
}

// A train of pulses rings a resonator. Integers give the same samples on every machine.
static void write_voice(long bytes) {
    while (bytes > 0) {
        int period = 40 + below(60);
        int pulse = below(5) ? 500 + below(2500) : 0;
        int resonance = 100 + below(350);
        int last = 0, before = 0;
        for (int left = 600 + below(1400); left > 0; left--, bytes -= 2) {
            int push = (left % period ? 0 : pulse) + below(41) - 20;
            int sample = push + (resonance * last - 230 * before) / 256;
            before = last;
            last = sample;
            write_sample(sample);
        }
    }
}

static void write_chords(long bytes) {
    while (bytes > 0) {
        int steps[3];
        for (int tone = 0; tone < 3; tone++)
            steps[tone] = 200 + below(3000);
        for (int time = 0; time < 4000; time++, bytes -= 2) {
            int sample = below(2001) - 1000;
            for (int tone = 0; tone < 3; tone++)
                sample += abs(time * steps[tone] % 16384 - 8192) - 4096;
            write_sample(sample);
        }
    }
}

// Writes descendants of one ancestor, each with `percent` of its residues changed and some gaps.
static void write_proteins(long count, long length, int percent) {
    static const char residues[] = "ARNDCQEGHILKMFPSTWYV";
    for (long protein = 0; protein < count; protein++) {
        printf(">protein%ld\n", protein);
        for (long i = 0; i < length; i++) {
            int inherited = vocabulary[i % WORDS][0] + vocabulary[i % WORDS][1];
            for (int copies = below(20) ? 1 : 2 * below(2); copies > 0; copies--)
                putchar(residues[below(100) < percent ? below(20) : inherited % 20]);
        }
        putchar('\n');
    }
}

static void write_family(long length) {
    write_proteins(8, length, 30);
}

static void write_peptides(long count) {
    write_proteins(count, 80, 50);
}

// Returns a value from 0 to 255.
static int shade(long x, long y, int channel) {
    double waves = sin((double)x / (23 + 9 * channel) + 3 * sin((double)y / 61)) +
                   sin((double)y / 17 + 2 * sin((double)(x + y) / 97));
    return (int)(120 + 58 * waves) + below(12);
}

static void write_picture(long side) {
    for (long i = 0; i < 3 * side * side; i++)
        putchar(shade(i / 3 % side, i / 3 / side, (int)(i % 3)));
}

static void write_bitmap(long side) {
    for (long y = 0; y < side; y++)
        for (long x = 0; x < side; x += 8) {
            int byte = 0;
            for (int bit = 0; bit < 8; bit++)
                byte = 2 * byte + (shade(x + bit, y, 0) > 128);
            putchar(byte);
        }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*write)(long size);
    } kinds[] = {{"prose", write_prose},     {"records", write_records},
                 {"sat", write_sat},         {"colour", write_colouring},
                 {"voice", write_voice},     {"chords", write_chords},
                 {"family", write_family},   {"peptides", write_peptides},
                 {"picture", write_picture}, {"bitmap", write_bitmap}};
    long size = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    for (size_t i = 0; size > 1 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) != 0)
            continue;
        state = strtoull(argv[2], NULL, 10);
        invent_words();
        kinds[i].write(size);
        return 0;
    }
    fputs("usage: generate prose|records|sat|colour|voice|chords|family|peptides|picture|bitmap "
          "SEED SIZE\n",
          stderr);
    return 2;
}
