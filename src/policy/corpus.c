#include "policy/corpus.h"

#include "policy/bitcode.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROGRAMS = 100000, DEPTH_LIMIT = 32, WORDS_LIMIT = 1 << 20 };

void state_cache_release(StateCache *memo) {
    free(memo->states);
    index_release(&memo->by_id);
    index_release(&memo->by_move);
    *memo = (StateCache){0};
}

void corpus_program_release(CorpusProgram *corpus_program) {
    free(corpus_program->path);
    free(corpus_program->name);
    free(corpus_program->project);
    free(corpus_program->unusable);
    free(corpus_program->start);
    state_cache_release(&corpus_program->memo);
}

char *corpus_program_find(const CorpusProgram *corpus_program, const char *word) {
    char *folders[] = {path_parent(corpus_program->path), path_current()}, *found = NULL;
    for (int i = 0; i < COUNT(folders); i++) {
        char *path = path_resolve(folders[i], word);
        if (!found && *word && file_exists(path) && !text_starts(word, "/dev/") &&
            !text_starts(word, "/proc/"))
            found = text_copy(path);
        free(path);
        free(folders[i]);
    }
    return found;
}

bool corpus_program_words(const CorpusProgram *corpus_program, const char *extension,
                          const char *common, Strings *words, Error *error) {
    char *path = text_format("%s%s", corpus_program->path, extension);
    Buffer text = {0};
    bool own = file_exists(path), read = !own || file_read(path, WORDS_LIMIT, &text, error);
    response_split(own || !common ? buffer_text(&text) : common, words);
    buffer_release(&text);
    free(path);
    return read;
}

static bool add_folder(Corpus *corpus, const char *folder, size_t root, int depth, Error *error) {
    if (depth > DEPTH_LIMIT)
        return error_set(error, ERROR_USAGE,
                         "%.300s lies more than %d folders deep; does a link lead in a circle?",
                         folder, DEPTH_LIMIT);
    Strings names = {0};
    folder_list(folder, &names);
    bool added = true;
    for (int i = 0; added && i < names.count; i++) {
        if (*names.items[i] == '.')
            continue;
        char *path = path_join(folder, names.items[i]), *name = path + root + (path[root] == '/');
        if (folder_exists(path))
            added = add_folder(corpus, path, root, depth + 1, error);
        else if (bitcode_language(path) && corpus->count == MOST_PROGRAMS)
            added =
                error_set(error, ERROR_USAGE,
                          "there are more than %d programs; give a part of them", MOST_PROGRAMS);
        else if (bitcode_language(path) && file_exists(path))
            *APPEND(corpus->corpus_programs, corpus->count) = (CorpusProgram){
                text_copy(path), text_copy(name), text_slice(name, strcspn(name, "/"))};
        free(path);
    }
    strings_release(&names);
    return added;
}

bool corpus_read(const char *folder, Corpus *corpus, Error *error) {
    *corpus = (Corpus){0};
    char *root = folder_exists(folder) ? realpath(folder, NULL) : NULL;
    bool read = root ? add_folder(corpus, root, strlen(root), 0, error)
                     : error_set(error, ERROR_USAGE,
                                 "%s is no folder; give one that holds programs", folder);
    free(root);
    return read &&
           (corpus->count ||
            error_set(error, ERROR_USAGE, "%s holds no file that ends in " SOURCE_KINDS, folder));
}

void corpus_release(Corpus *corpus) {
    for (int i = 0; i < corpus->count; i++)
        corpus_program_release(&corpus->corpus_programs[i]);
    free(corpus->corpus_programs);
    *corpus = (Corpus){0};
}

Hash corpus_hash(const Corpus *corpus) {
    static const char *const extensions[] = {"", ".flags", ".link", ".args"};
    Hash hash = 0;
    for (int i = 0; i < corpus->count; i++)
        for (int k = 0; k < COUNT(extensions); k++) {
            char *path = text_format("%s%s", corpus->corpus_programs[i].path, extensions[k]);
            hash = hash_number(hash_text(hash, corpus->corpus_programs[i].name), hash_file(path));
            free(path);
        }
    return hash;
}

int corpus_unusable(const Corpus *corpus) {
    int count = 0;
    for (int i = 0; i < corpus->count; i++)
        count += corpus->corpus_programs[i].unusable != NULL;
    return count;
}

bool corpus_refuse(const Corpus *corpus, Error *error) {
    error_set(error, ERROR_PROJECT, "none of the programs can be used");
    for (int i = 0, told = 0; i < corpus->count && told < 2; i++)
        if (corpus->corpus_programs[i].unusable && ++told)
            error_note(error, "%s: %.1500s", corpus->corpus_programs[i].name,
                       corpus->corpus_programs[i].unusable);
    return error_note(error,
                      "Give what they need by --flags and --args; --cost size needs no main().");
}
