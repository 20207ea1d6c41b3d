#include "policy/corpus.h"

#include "policy/bitcode.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROGRAMS = 100000, DEPTH_LIMIT = 32, WORDS_LIMIT = 1 << 20 };

void state_cache_release(StateCache *cache) {
    free(cache->states);
    index_release(&cache->by_id);
    index_release(&cache->by_transition);
    *cache = (StateCache){0};
}

void corpus_program_release(CorpusProgram *program) {
    free(program->path);
    free(program->name);
    free(program->project);
    free(program->unusable);
    free(program->start);
    state_cache_release(&program->cache);
}

char *corpus_program_find(const CorpusProgram *program, const char *word) {
    char *folders[] = {path_parent(program->path), path_current()}, *found = NULL;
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

bool corpus_program_words(const CorpusProgram *program, const char *extension, const char *common,
                          Strings *words, Error *error) {
    char *path = text_format("%s%s", program->path, extension);
    Buffer text = {0};
    bool read = true;
    if (file_exists(path)) {
        read = file_read(path, WORDS_LIMIT, &text, error);
        response_split(buffer_text(&text), words);
    } else if (common) {
        response_split(common, words);
    }
    buffer_release(&text);
    free(path);
    return read;
}

static bool add_file(Corpus *corpus, const char *path, const char *name, Error *error) {
    if (corpus->count == MOST_PROGRAMS)
        return error_set(error, ERROR_USAGE, "there are more than %d programs; give fewer",
                         MOST_PROGRAMS);
    if (file_exists(path))
        *APPEND(corpus->corpus_programs, corpus->count) =
            (CorpusProgram){.path = text_copy(path),
                            .name = text_copy(name),
                            .project = text_slice(name, strcspn(name, "/"))};
    return true;
}

// `root` is the length of the path of the corpus's own folder.
static bool add_folder(Corpus *corpus, const char *folder, size_t root, int depth, Error *error) {
    if (depth > DEPTH_LIMIT)
        return error_set(
            error, ERROR_USAGE,
            "%.300s lies more than %d folders deep; is there a loop of symbolic links?", folder,
            DEPTH_LIMIT);
    Strings names = {0};
    folder_list(folder, &names);
    bool added = true;
    for (int i = 0; added && i < names.count; i++) {
        if (*names.items[i] == '.')
            continue;
        char *path = path_join(folder, names.items[i]), *name = path + root + (path[root] == '/');
        if (folder_exists(path))
            added = add_folder(corpus, path, root, depth + 1, error);
        else if (bitcode_language(path))
            added = add_file(corpus, path, name, error);
        free(path);
    }
    strings_release(&names);
    return added;
}

bool corpus_read(const char *folder, Corpus *corpus, Error *error) {
    *corpus = (Corpus){0};
    char *root = folder_exists(folder) ? realpath(folder, NULL) : NULL;
    if (!root)
        return error_set(error, ERROR_USAGE, "%s is not a folder; give one that holds programs",
                         folder);
    bool read = add_folder(corpus, root, strlen(root), 0, error);
    free(root);
    if (read && !corpus->count)
        return error_set(error, ERROR_USAGE, "%s holds no file that ends in " SOURCE_KINDS, folder);
    return read;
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
    for (int i = 0, told = 0; i < corpus->count && told < 2; i++) {
        const CorpusProgram *program = &corpus->corpus_programs[i];
        if (!program->unusable)
            continue;
        error_note(error, "%s: %.1500s", program->name, program->unusable);
        told++;
    }
    return error_note(error,
                      "Give what they need by --flags and --args; --cost size needs no main().");
}
