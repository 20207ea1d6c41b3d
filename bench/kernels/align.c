// Scores the best local alignment of queries to a DNA text, after Smith and Waterman: dynamic
// programming in integers, where each cell waits for its neighbour.
#include "kernel.h"

enum { MATCH = 2, MISMATCH = -1, GAP = -2 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

static char *random_bases(long length) {
    char *bases = zeroed(length, 1);
    for (long i = 0; i < length; i++)
        bases[i] = "ACGT"[(int)(4 * random_fraction())];
    return bases;
}

static int best_score(const char *text, long text_length, const char *query, long query_length) {
    int *row = zeroed(query_length, sizeof *row);
    int best = 0;
    for (long i = 0; i < text_length; i++) {
        int diagonal = 0, left = 0;
        for (long j = 0; j < query_length; j++) {
            int aligned = diagonal + (text[i] == query[j] ? MATCH : MISMATCH);
            diagonal = row[j];
            left = larger(larger(aligned, 0), larger(row[j], left) + GAP);
            row[j] = left;
            best = larger(best, left);
        }
    }
    free(row);
    return best;
}

int main(int argc, char **argv) {
    long sizes[3];
    read_sizes(argc, argv, sizes, 3, "align TEXT_LENGTH QUERY_LENGTH QUERIES");
    long text_length = sizes[0], query_length = sizes[1], queries = sizes[2];
    char *text = random_bases(text_length);
    int *scores = zeroed(queries, sizeof *scores);
    for (long i = 0; i < queries; i++) {
        char *query = random_bases(query_length);
        scores[i] = best_score(text, text_length, query, query_length);
        free(query);
    }
    print_checksum(scores, (size_t)queries * sizeof *scores);
    free(text);
    free(scores);
    return 0;
}
