// A folder of programs to train or evaluate on. Each file of C, C++ or LLVM's IR is one.
//
// Beside FILE, these may hold more words for it, written as in a compiler's response file:
//
//   FILE.flags   for its compile
//   FILE.link    for its link, such as an archive with the rest of its program
//   FILE.args    for its run, in place of the common ones; `< NAME` gives it its input
#pragma once

#include "ir/features.h"
#include "stats/compare.h"
#include "util/hash.h"

// A module as some steps have left it.
typedef struct {
    Hash id;
    Features features;
    double cost; // NAN until it is measured; INFINITY if it misbehaves
} State;

// What is known of the orders of one program.
typedef struct {
    State *states; // the start first
    int count;
    Index by_id, by_move;
} StateCache;

void state_cache_release(StateCache *memo);

typedef struct {
    char *path;
    char *name;    // from the corpus's folder
    char *project; // the first part of that name

    // What follows is found out when it is first used.
    char *unusable;  // why it is skipped, or NULL
    char *start;     // its bitcode, ready for the first step
    double baseline; // the cost under clang's own pipeline; 0 before it is known
    double data;     // the baseline's bytes of it
    Hash output;
    double seconds; // of a run
    Noise noise;
    StateCache memo;
} CorpusProgram;

void corpus_program_release(CorpusProgram *corpus_program);

// The file that a word names, beside the specimen or in the working folder; or NULL. The caller
// frees it.
char *corpus_program_find(const CorpusProgram *corpus_program, const char *word);

// Adds the words of the file beside it that has this `extension`, or else of `common`, which may be
// NULL.
bool corpus_program_words(const CorpusProgram *corpus_program, const char *extension,
                          const char *common, Strings *words, Error *error);

typedef struct {
    CorpusProgram *corpus_programs; // by name
    int count;
} Corpus;

// It takes up to 100,000 programs, in folders up to 32 deep. Hidden files are left out.
bool corpus_read(const char *folder, Corpus *corpus, Error *error);
void corpus_release(Corpus *corpus);

// Of the programs' names and contents.
Hash corpus_hash(const Corpus *corpus);
int corpus_unusable(const Corpus *corpus);

// Sets the error for a corpus of which no program can be used.
bool corpus_refuse(const Corpus *corpus, Error *error);
