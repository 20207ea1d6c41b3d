// Reads a corpus: a folder of programs to train or evaluate on. Each file of C, C++ or LLVM IR is
// one program.
//
// These files may hold more arguments for FILE, written as in a compiler's response file:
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
} ModuleState;

// The states that the orders of one program have reached, and the steps between them.
typedef struct {
    ModuleState *states; // the start first
    int count;
    Index by_id, by_transition;
} StateCache;

void state_cache_release(StateCache *cache);

typedef struct {
    char *path;
    char *name;    // from the corpus's folder
    char *project; // the first part of that name

    // The remaining fields are filled in when the program is first used.
    char *unusable;  // why it is skipped, or NULL
    char *start;     // its bitcode, ready for the first step
    double baseline; // the cost under clang's own pipeline; 0 before it is known
    double data;     // the bytes of data in the baseline
    Hash output;
    double seconds; // of a run
    Noise noise;
    StateCache cache;
} CorpusProgram;

void corpus_program_release(CorpusProgram *program);

// Returns the file that a word names, beside the program or in the working folder, or NULL. The
// caller frees it.
char *corpus_program_find(const CorpusProgram *program, const char *word);

// Adds the words of the program's file with this `extension`. If there is no such file, adds the
// words of `common`, which may be NULL.
bool corpus_program_words(const CorpusProgram *program, const char *extension, const char *common,
                          Strings *words, Error *error);

typedef struct {
    CorpusProgram *corpus_programs; // sorted by name
    int count;
} Corpus;

// Reads up to 100,000 programs, in folders up to 32 deep. Hidden files are left out.
bool corpus_read(const char *folder, Corpus *corpus, Error *error);
void corpus_release(Corpus *corpus);

// Hashes the programs' names and contents.
Hash corpus_hash(const Corpus *corpus);
// Counts the programs that have turned out to be unusable.
int corpus_unusable(const Corpus *corpus);

// Sets the error for a corpus of which no program can be used.
bool corpus_refuse(const Corpus *corpus, Error *error);
