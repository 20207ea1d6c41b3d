#include "workload/written_files.h"

#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES_SHOWN = 8 };

// A larger file is compared by its hash alone.
static const size_t largest_copy = (size_t)1 << 30;

typedef struct {
    Hash content;
    bool copied;
    bool blank; // --ignore leaves nothing of the file to compare
    bool varies;
} ExpectedFile;

// Matches the file names that have this prefix and this suffix.
typedef struct {
    char *prefix, *suffix;
} NamePattern;

// What the baseline writes on one workload.
typedef struct {
    char *folder; // holds the files' copies, each named by its index
    FileStates files;
    ExpectedFile *expected; // one for each of `files`
    Strings tracked;
    FileStates occasional; // files that only a later run has written
    NamePattern *patterns; // of names that vary
    int pattern_count;
} WrittenManifest;

struct WrittenFiles {
    const Workloads *workloads;
    WrittenManifest manifests[MOST_WORKLOADS];
    Strings left_out;
    Index left_out_by_name;
    pthread_rwlock_t lock; // guards all that written_learn changes
};

WrittenFiles *written_new(const Workloads *workloads, const char *scratch) {
    WrittenFiles *written = memory_new(1, sizeof *written);
    written->workloads = workloads;
    for (int i = 0; i < workloads->commands.count; i++)
        written->manifests[i].folder = text_format("%s/written-%d", scratch, i);
    pthread_rwlock_init(&written->lock, NULL);
    return written;
}

static void manifest_release(WrittenManifest *manifest) {
    for (int i = 0; i < manifest->pattern_count; i++) {
        free(manifest->patterns[i].prefix);
        free(manifest->patterns[i].suffix);
    }
    free(manifest->patterns);
    free(manifest->expected);
    free(manifest->folder);
    file_states_release(&manifest->files);
    file_states_release(&manifest->occasional);
    strings_release(&manifest->tracked);
}

void written_free(WrittenFiles *written) {
    if (!written)
        return;
    for (int i = 0; i < MOST_WORKLOADS; i++)
        manifest_release(&written->manifests[i]);
    strings_release(&written->left_out);
    index_release(&written->left_out_by_name);
    pthread_rwlock_destroy(&written->lock);
    free(written);
}

// A file's bytes or a link's target. A file that is deleted or cannot be read has none.
typedef struct {
    Mapping bytes, mapped;
    char target[PATH_MAX];
} FileContent;

static void content_open(const Run *run, const FileState *file, FileContent *content) {
    char *path = view_file(run->view, file->name);
    content->mapped = (Mapping){"", 0};
    if (file->kind == FILE_REGULAR)
        file_map(path, &content->mapped, &(Error){0});
    content->bytes = content->mapped;
    if (file->kind == FILE_LINK) {
        ssize_t size = readlink(path, content->target, PATH_MAX);
        if (size > 0)
            content->bytes = (Mapping){content->target, (size_t)size};
    }
    free(path);
}

static void content_close(FileContent *content) {
    mapping_release(&content->mapped);
}

static Hash hash_of(Mapping bytes) {
    return hash_bytes(0, bytes.data, bytes.size);
}

static char *copy_path(const WrittenManifest *manifest, int index) {
    return text_format("%s/%d", manifest->folder, index);
}

static bool keep_file(WrittenManifest *manifest, const Run *run, int index, Error *error) {
    const FileState *file = &manifest->files.items[index];
    FileContent content;
    content_open(run, file, &content);
    Mapping bytes = content.bytes;
    ExpectedFile *expected = &manifest->expected[index];
    expected->content = hash_of(bytes);
    expected->copied = bytes.size <= largest_copy;
    expected->blank =
        file->kind != FILE_DELETED && output_match_is_blank(&run->workloads->output_match, bytes);
    if (file->tracked)
        strings_add(&manifest->tracked, file->name);
    char *copy = copy_path(manifest, index);
    bool kept = true;
    if (expected->copied && bytes.size)
        kept = file_write(copy, bytes.data, bytes.size, error);
    free(copy);
    content_close(&content);
    return kept;
}

bool written_keep(WrittenFiles *written, const Run *run, Error *error) {
    WrittenManifest *manifest = &written->manifests[run->workload];
    run_changes(run, &manifest->files);
    if (manifest->files.count > MOST_WRITTEN_FILES) {
        error_set(error, ERROR_PROJECT,
                  "the workload writes or deletes %d files, and honecc compares at most %d: %s",
                  manifest->files.count, MOST_WRITTEN_FILES, run_command(run));
        return error_note(error, "Give it a smaller input, or have it print a checksum of the "
                                 "files that it writes and then remove them.");
    }
    manifest->expected = memory_new((size_t)manifest->files.count, sizeof(ExpectedFile));
    if (!folder_make(manifest->folder, error))
        return false;
    for (int i = 0; i < manifest->files.count; i++)
        if (!keep_file(manifest, run, i, error))
            return false;
    return true;
}

bool written_any(const WrittenFiles *written, int workload) {
    return written->manifests[workload].files.count > 0;
}

const Strings *written_tracked(const WrittenFiles *written, int workload) {
    return &written->manifests[workload].tracked;
}

static bool fits_a_pattern(const WrittenManifest *manifest, const char *name) {
    for (int i = 0; i < manifest->pattern_count; i++) {
        const NamePattern *pattern = &manifest->patterns[i];
        if (text_starts(name, pattern->prefix) && text_ends(name, pattern->suffix))
            return true;
    }
    return false;
}

// A pattern never hides a file that the baseline writes under the same name each time.
static bool is_left_out(const WrittenManifest *manifest, const char *name) {
    int index = file_states_find(&manifest->files, name);
    if (index >= 0)
        return manifest->expected[index].varies;
    return file_states_find(&manifest->occasional, name) >= 0 || fits_a_pattern(manifest, name);
}

// A workload may copy or install its program, which differs from one candidate to the next.
static bool is_swapped_in(const Executable *executable, Hash content) {
    for (int i = 0; i < executable->overlay_count; i++)
        if (hash_file(executable->overlays[i].with) == content)
            return true;
    return false;
}

// Returns the baseline's bytes, or none if they were not copied.
static Mapping map_copy(const WrittenManifest *manifest, int index) {
    char *path = copy_path(manifest, index);
    Mapping copy;
    file_map(path, &copy, &(Error){0});
    free(path);
    return copy;
}

// Each of the next three functions returns the description of a difference, or NULL if there is
// none.
static char *compare_content(const WrittenManifest *manifest, const Run *run, int index,
                             Mapping found) {
    const ExpectedFile *expected = &manifest->expected[index];
    const char *name = manifest->files.items[index].name;
    Hash content = hash_of(found);
    if (content == expected->content)
        return NULL;
    Mapping copy = map_copy(manifest, index);
    Difference difference;
    bool alike = expected->copied &&
                 output_match_holds(&run->workloads->output_match, copy, found, &difference);
    mapping_release(&copy);
    if (alike || is_swapped_in(run->executable, content))
        return NULL;
    if (!expected->copied)
        return text_format("%.200s differs", name);
    Fault fault;
    fault_describe_difference(&fault, name, &difference);
    return text_copy(fault.detail);
}

// A file without content counts as one empty line, so that --ignore '.*' covers it too.
static char *compare_with_nothing(const Run *run, const FileState *file, Mapping bytes) {
    if (!bytes.size)
        bytes = (Mapping){"\n", 1};
    if (output_match_is_blank(&run->workloads->output_match, bytes))
        return NULL;
    return text_format("%.200s is %s by one run and not by the other", file->name,
                       file->kind == FILE_DELETED ? "deleted" : "written");
}

static char *compare_file(const WrittenManifest *manifest, const Run *run, const FileState *file) {
    static const char *const kinds[] = {
        [FILE_REGULAR] = "a file", [FILE_LINK] = "a link", [FILE_DELETED] = "deleted"};
    int index = file_states_find(&manifest->files, file->name);
    FileContent content;
    content_open(run, file, &content);
    char *description;
    if (index < 0)
        description = compare_with_nothing(run, file, content.bytes);
    else if (manifest->files.items[index].kind == file->kind)
        description = compare_content(manifest, run, index, content.bytes);
    else
        description = text_format("%.200s is %s after one run and %s after the other", file->name,
                                  kinds[manifest->files.items[index].kind], kinds[file->kind]);
    content_close(&content);
    return description;
}

static void add_difference(Strings *differences, const char *name, char *description) {
    if (!description)
        return;
    strings_add(differences, name);
    strings_adopt(differences, description);
}

static void find_differences(const WrittenManifest *manifest, const Run *run,
                             const FileStates *changes, Strings *differences) {
    for (int i = 0; i < changes->count; i++) {
        const FileState *file = &changes->items[i];
        if (!is_left_out(manifest, file->name))
            add_difference(differences, file->name, compare_file(manifest, run, file));
    }
    for (int i = 0; i < manifest->files.count; i++) {
        const FileState *file = &manifest->files.items[i];
        if (manifest->expected[i].varies || file_states_find(changes, file->name) >= 0 ||
            changes_is_swapped(run->view, run->executable, file->name))
            continue;
        Mapping copy = map_copy(manifest, i);
        add_difference(differences, file->name, compare_with_nothing(run, file, copy));
        mapping_release(&copy);
    }
}

void written_compare(WrittenFiles *written, const Run *run, Strings *differences, Fault *fault) {
    FileStates changes = {0};
    run_changes(run, &changes);
    pthread_rwlock_rdlock(&written->lock);
    if (changes.count > MOST_WRITTEN_FILES) {
        fault->rejection = REJECTED_OUTPUT_LIMIT;
        snprintf(fault->detail, sizeof fault->detail, "it writes or deletes more than %d files",
                 MOST_WRITTEN_FILES);
    } else {
        find_differences(&written->manifests[run->workload], run, &changes, differences);
    }
    pthread_rwlock_unlock(&written->lock);
    file_states_release(&changes);
}

const char *written_first_difference(WrittenFiles *written, int workload,
                                     const Strings *differences) {
    const char *first = NULL;
    pthread_rwlock_rdlock(&written->lock);
    for (int i = 0; !first && i < differences->count; i += 2)
        if (!is_left_out(&written->manifests[workload], differences->items[i]))
            first = differences->items[i + 1];
    pthread_rwlock_unlock(&written->lock);
    return first;
}

// Two process ids or times share their first digits by chance, so the prefix ends before the first
// digit of that part of the path in which the names differ.
static NamePattern pattern_of(const char *one, const char *other) {
    size_t shared = 0, part = 0;
    for (; one[shared] && one[shared] == other[shared]; shared++)
        if (one[shared] == '/')
            part = shared + 1;
    size_t length = part;
    while (length < shared && !isdigit((unsigned char)one[length]))
        length++;
    const char *extension = path_extension(one);
    bool keeps_extension = extension >= one + shared && text_ends(other, extension);
    return (NamePattern){.prefix = text_slice(one, length),
                         .suffix = text_copy(keeps_extension ? extension : "")};
}

// Adds `name` to `unreported` if the user has not yet been told that it is left out.
static void leave_out(WrittenFiles *written, const char *name, Strings *unreported) {
    if (index_get(&written->left_out_by_name, hash_text(0, name)) >= 0)
        return;
    index_put(&written->left_out_by_name, hash_text(0, name), written->left_out.count);
    strings_add(&written->left_out, name);
    strings_add(unreported, name);
}

// Learns patterns for names that vary. The files that only this run has written are paired, in
// order, with those that only the first run has written. If the first run has none, the last
// occasional file stands in.
static void learn_names(WrittenFiles *written, WrittenManifest *manifest, const FileStates *changes,
                        const Strings *differences, Strings *unreported) {
    Strings missing = {0}, extra = {0};
    for (int i = 0; i < manifest->files.count; i++)
        if (file_states_find(changes, manifest->files.items[i].name) < 0)
            strings_add(&missing, manifest->files.items[i].name);
    const FileStates *occasional = &manifest->occasional;
    const char *last = occasional->count ? occasional->items[occasional->count - 1].name : NULL;
    if (!missing.count && last && file_states_find(changes, last) < 0)
        strings_add(&missing, last);
    for (int i = 0; i < differences->count; i += 2)
        if (file_states_find(&manifest->files, differences->items[i]) < 0)
            strings_add(&extra, differences->items[i]);
    for (int i = 0; missing.count && i < extra.count; i++) {
        if (fits_a_pattern(manifest, extra.items[i]))
            continue;
        const char *partner = missing.items[i < missing.count ? i : missing.count - 1];
        NamePattern pattern = pattern_of(extra.items[i], partner);
        *APPEND(manifest->patterns, manifest->pattern_count) = pattern;
        char *shown = text_format("%s*%s", pattern.prefix, pattern.suffix);
        leave_out(written, shown, unreported);
        free(shown);
    }
    strings_release(&missing);
    strings_release(&extra);
}

static void learn_file(WrittenFiles *written, WrittenManifest *manifest, const FileStates *changes,
                       char *name, Strings *unreported) {
    int index = file_states_find(&manifest->files, name);
    bool in_both = index >= 0 && file_states_find(changes, name) >= 0;
    if (index >= 0)
        manifest->expected[index].varies = true;
    else
        file_states_add(&manifest->occasional, &(FileState){.name = name});
    if (in_both || !fits_a_pattern(manifest, name))
        leave_out(written, name, unreported);
}

char *written_list_names(const Strings *names) {
    Buffer text = {0};
    for (int i = 0; i < names->count && i < MOST_NAMES_SHOWN; i++)
        buffer_format(&text, "%s%s", i ? ", " : "", names->items[i]);
    if (names->count > MOST_NAMES_SHOWN)
        buffer_format(&text, " and %d more", names->count - MOST_NAMES_SHOWN);
    return buffer_take(&text);
}

bool written_learn(WrittenFiles *written, const Run *run) {
    WrittenManifest *manifest = &written->manifests[run->workload];
    FileStates changes = {0};
    Strings differences = {0}, unreported = {0};
    run_changes(run, &changes);
    pthread_rwlock_wrlock(&written->lock);
    find_differences(manifest, run, &changes, &differences);
    learn_names(written, manifest, &changes, &differences, &unreported);
    for (int i = 0; i < differences.count; i += 2)
        learn_file(written, manifest, &changes, differences.items[i], &unreported);
    pthread_rwlock_unlock(&written->lock);
    if (unreported.count) {
        char *names = written_list_names(&unreported);
        progress_note("not compared, since they vary from one run to the next: %s", names);
        free(names);
    }
    bool learned = differences.count > 0;
    strings_release(&unreported);
    strings_release(&differences);
    file_states_release(&changes);
    return learned;
}

bool written_describe(WrittenFiles *written, Compared *compared) {
    bool has_content = false;
    pthread_rwlock_rdlock(&written->lock);
    for (int workload = 0; workload < written->workloads->commands.count; workload++) {
        const WrittenManifest *manifest = &written->manifests[workload];
        for (int i = 0; i < manifest->files.count; i++) {
            const ExpectedFile *expected = &manifest->expected[i];
            compared->files += !expected->varies;
            has_content |= !expected->varies && !expected->blank;
        }
    }
    strings_add_all(&compared->left_out, &written->left_out);
    pthread_rwlock_unlock(&written->lock);
    strings_sort(&compared->left_out);
    return has_content;
}

void compared_release(Compared *compared) {
    strings_release(&compared->left_out);
    *compared = (Compared){0};
}

Hash written_hash(WrittenFiles *written, int workload) {
    const WrittenManifest *manifest = &written->manifests[workload];
    Hash hash = 0;
    pthread_rwlock_rdlock(&written->lock);
    for (int i = 0; i < manifest->files.count; i++)
        if (!manifest->expected[i].varies)
            hash += hash_text(manifest->expected[i].content, manifest->files.items[i].name);
    pthread_rwlock_unlock(&written->lock);
    return hash;
}
