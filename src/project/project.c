#include "project/project.h"

#include "build/intercept.h"
#include "launcher/launch.h"
#include "process/threads.h"
#include "project/backup.h"
#include "recipe/folder.h"
#include "util/cancel.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

// A build or check under a recipe may take this many times the baseline's time, and a margin more.
static const double limit_factor = 10, margin_seconds = 30;

static const double lock_seconds = 2;

#define RECORDS_FOLDER "records"
#define STORE_FILE "store.sqlite"

enum { SECONDS_A_DAY = 86400, PRINTED_LIMIT = 1 << 30 };

static bool refuse_second(const Project *project, Error *error) {
    error_set(error, ERROR_MACHINE, "another honecc is already at work in %s", project->root);
    return error_note(
        error,
        "Wait for it to end, or stop it; two would disturb each other's builds and timings.");
}

// A process that was killed just now may still have its locks.
static bool take_lock(Project *project, Error *error) {
    project->lock = lock_take(project->root, "project", lock_seconds);
    if (project->lock >= 0)
        return true;
    return errno == EADDRINUSE ? refuse_second(project, error)
                               : error_system(error, "cannot lock %s", project->root);
}

// This lock keeps out other machines and containers too, where the file system has such locks.
static bool take_file_lock(Project *project, Error *error) {
    char *path = path_join(project->home, "lock");
    project->file_lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool opened = project->file_lock >= 0;
    if (!opened)
        error_system(error, "cannot write %s", path);
    free(path);
    if (!opened)
        return false;
    double deadline = clock_now() + lock_seconds;
    while (flock(project->file_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (clock_now() >= deadline)
            return refuse_second(project, error);
        usleep(10000);
    }
    return true;
}

// __DATE__ and __TIME__ must not make two builds differ.
static void fix_build_date(void) {
    char today[32];
    snprintf(today, sizeof today, "%lld", (long long)time(NULL) / SECONDS_A_DAY * SECONDS_A_DAY);
    setenv("SOURCE_DATE_EPOCH", today, false);
}

bool project_make_home(const char *home, Error *error) {
    char *ignore = path_join(home, ".gitignore");
    bool made = folder_make(home, error);
    if (made && !file_exists(ignore))
        made = file_replace(ignore, "*\n", 2, error);
    free(ignore);
    return made;
}

static bool make_home(const Project *project, Error *error) {
    char *programs = path_join(project->home, PROGRAMS_FOLDER);
    bool made = folder_make(programs, error);
    if (made)
        made = project_make_home(project->home, error);
    free(programs);
    return made;
}

static bool open_store(Project *project, Error *error) {
    char *path = path_join(project->home, STORE_FILE);
    char *stale_lock = text_format("%s" STORE_LOCK_ENDING, path);
    rmdir(stale_lock);
    project->store = store_open(path, error);
    free(stale_lock);
    free(path);
    return project->store != NULL;
}

bool project_open(Project *project, Error *error) {
    *project = (Project){.root = path_current(), .file_lock = -1};
    project->home = path_join(project->root, PROJECT_FOLDER);
    fix_build_date();
    if (!take_lock(project, error))
        return false;
    if (!make_home(project, error))
        return false;
    if (!take_file_lock(project, error))
        return false;
    if (!scratch_open(&project->outside, project->root, error))
        return false;
    project->scratch = project->outside.folder;
    return open_store(project, error);
}

static void discard_trial(Project *project) {
    outputs_age(&project->outputs);
    outputs_discard(&project->outputs);
}

void project_close(Project *project) {
    if (!project->root)
        return;
    if (project->altered) {
        discard_trial(project);
        progress_warn(
            "the built files in this folder are from a trial; your next build rebuilds them");
    }
    store_close(project->store);
    scratch_close(&project->outside);
    close(project->file_lock);
    close(project->lock);
    strings_release(&project->compiled);
    outputs_release(&project->outputs);
    free(project->home);
    free(project->root);
    *project = (Project){0};
}

static void add_files_in(const char *home, const char *name, Strings *paths) {
    char *folder = path_join(home, name);
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (file_exists(path))
            strings_add(paths, path);
        free(path);
    }
    strings_release(&names);
    free(folder);
}

// A clean may remove all that is not under version control.
static bool back_up(const Project *project, const Request *request, Error *error) {
    Strings paths = {0};
    add_files_in(project->root, PROJECT_FOLDER, &paths);
    add_files_in(project->home, "profiles", &paths);
    add_files_in(project->home, "results", &paths);
    recipe_list_files(request->recipe, &paths);
    bool taken = backup_take(project->outside.backup, &paths, error);
    strings_release(&paths);
    return taken;
}

static bool put_back(const Project *project, Error *error) {
    char *store = path_join(project->home, STORE_FILE);
    bool lost = !file_exists(store);
    free(store);
    if (!backup_restore(project->outside.backup, error))
        return false;
    if (!make_home(project, error))
        return false;
    return lost ? store_reopen(project->store, error) : true;
}

typedef struct {
    const char *text;
    const Strings *environment; // may be NULL
    double usual_seconds;       // 0 for no limit
} ShellCommand;

static bool run_shell(const Project *project, const Request *request, ShellCommand command,
                      CommandResult *ran, double *seconds, Error *error) {
    Job job = {.argv = SHELL(command.text),
               .folder = project->root,
               .environment = command.environment,
               .interruptible = true,
               .unpinned = true};
    if (command.usual_seconds > 0)
        job.limits =
            (ProcessLimits){.seconds = limit_factor * command.usual_seconds + margin_seconds,
                            .memory = workers_memory() / 4 * 3};
    job.limits.printed = PRINTED_LIMIT;
    Outcome outcome = {0};
    bool done = back_up(project, request, error);
    if (done)
        done = process_capture(&job, &outcome, &ran->printed, error);
    if (!put_back(project, error))
        done = false;
    ran->succeeded = done && outcome.status == 0;
    ran->cpu = outcome.cpu;
    *seconds += outcome.wall;
    return done;
}

static bool environment_for(const Request *request, BuildEnv env, Strings *environment,
                            Error *error) {
    strings_adopt(environment, text_format(RECIPE_VARIABLE "=%s", env.recipe ? env.recipe : "off"));
    strings_adopt(environment, text_format(PROJECT_VARIABLE "=%s", request->names));
    strings_adopt(environment, text_format(FINAL_RECIPE_VARIABLE "=%s", request->recipe));
    strings_add(environment, STRICT_VARIABLE "=0");
    if (env.variables)
        strings_add_all(environment, env.variables);
    if (env.cache)
        strings_adopt(environment, text_format(CACHE_VARIABLE "=%s", env.cache));
    if (env.counts) {
        strings_adopt(environment, text_format(INSTRUMENT_VARIABLE "=%s", env.counts));
        strings_add(environment, "LLVM_PROFILE_FILE=/dev/null");
    }
    if (!env.recipe)
        return true;
    return intercept_environment(environment, error);
}

// A clean that fails has mostly found nothing to clean, and the build will show it if not.
static bool clean_and_build(const Project *project, const Request *request,
                            const Strings *environment, CommandResult *ran, double *seconds,
                            Error *error) {
    if (request->clean &&
        !run_shell(project, request, (ShellCommand){.text = request->clean}, ran, seconds, error))
        return false;
    ShellCommand build = {.text = request->build,
                          .environment = environment,
                          .usual_seconds = project->build_seconds};
    return run_shell(project, request, build, ran, seconds, error);
}

static bool is_output(const Outputs *outputs, const char *path) {
    for (int i = 0; i < outputs->count; i++)
        if (text_equal(outputs->items[i].path, path))
            return true;
    return false;
}

// Of what only the check writes, all but programs are the user's data.
static void take_outputs(Project *project, bool after_check) {
    char *records = path_join(project->scratch, RECORDS_FOLDER);
    Strings written = {0}, built = {0};
    recording_list_new(records, project->root, &written);
    for (int i = 0; i < written.count; i++)
        if (!after_check || recording_is_runnable(written.items[i]) ||
            text_among(path_extension(written.items[i]), LIST(".o", ".lo", ".obj")) ||
            is_output(&project->outputs, written.items[i]))
            strings_add(&built, written.items[i]);
    outputs_take(&project->outputs, &project->compiled, &built);
    strings_release(&built);
    strings_release(&written);
    free(records);
}

static bool record_build(Project *project, const Request *request, const char *records,
                         Error *error) {
    Strings environment = {0};
    strings_adopt(&environment, text_format(RECORD_VARIABLE "=%s", records));
    CommandResult ran = {0};
    double seconds = 0;
    bool built = environment_for(request, (BuildEnv){0}, &environment, error);
    if (built)
        built = intercept_environment(&environment, error);
    if (built)
        built = clean_and_build(project, request, &environment, &ran, &seconds, error);
    if (built && !ran.succeeded) {
        error_set(error, ERROR_PROJECT, "your build fails, before honecc has changed anything: %s",
                  request->build);
        process_quote(&ran.printed, error);
        built = error_note(error, "Fix it so that it works from this folder, then tune again.");
    }
    project->build_seconds = seconds;
    buffer_release(&ran.printed);
    strings_release(&environment);
    return built;
}

bool project_record(Project *project, const Request *request, Recording *recording, Error *error) {
    char *records = path_join(project->scratch, RECORDS_FOLDER);
    char *list = text_format("outputs of %s in %s", request->build, project->root);
    Strings earlier = {0};
    Outputs aged = {0};
    bool recorded = store_get_list(project->store, list, &earlier, error);
    outputs_take(&aged, &earlier, &(Strings){0});
    // Ageing a file counts as changing it, so it must come before the recording begins.
    outputs_age(&aged);
    if (recorded)
        recorded = recording_begin(records, error);
    if (recorded)
        recorded = record_build(project, request, records, error);
    if (recorded)
        recorded = recording_load(records, project->root, recording, error);
    if (recorded) {
        recording_outputs(recording, &project->compiled);
        take_outputs(project, false);
    }
    outputs_restore_dates(&aged);
    if (recorded)
        recorded = store_put_list(project->store, list, &project->compiled, error);
    outputs_release(&aged);
    strings_release(&earlier);
    free(list);
    free(records);
    return recorded;
}

static bool note_trial(Project *project, bool holds_one, Error *error) {
    if (project->altered == holds_one)
        return true;
    project->altered = holds_one;
    return scratch_note_trial(&project->outside, holds_one ? &project->outputs : NULL, error);
}

bool project_keep_build(Project *project, Error *error) {
    return note_trial(project, false, error);
}

static bool read_exclusions(const char *folder, Exclusions *exclusions, Error *error) {
    Strings names = {0};
    folder_list(folder, &names);
    bool read = true;
    for (int i = 0; read && i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        Buffer packed = {0};
        read = file_read(path, PRINTED_LIMIT, &packed, error);
        exclusions_unpack(exclusions, &packed);
        buffer_release(&packed);
        free(path);
    }
    strings_release(&names);
    return read;
}

bool project_rebuild(Project *project, const Request *request, BuildEnv env, CommandResult *ran,
                     Error *error) {
    Strings environment = {0};
    double seconds = 0;
    *ran = (CommandResult){0};
    outputs_age(&project->outputs);
    project->rebuilt_at = time(NULL);
    char *status = project_status_folder(project);
    file_remove(status);
    strings_adopt(&environment, text_format(STATUS_VARIABLE "=%s", status));
    free(status);
    char *reports = path_join(project->scratch, "exclusions");
    if (env.exclusions)
        strings_adopt(&environment, text_format(EXCLUSIONS_VARIABLE "=%s", reports));
    bool done = true;
    bool is_trial = env.recipe || env.variables;
    if (is_trial)
        done = note_trial(project, true, error);
    if (done)
        done = folder_make(reports, error);
    if (done)
        done = environment_for(request, env, &environment, error);
    if (done)
        done = clean_and_build(project, request, &environment, ran, &seconds, error);
    if (done && env.exclusions)
        done = read_exclusions(reports, env.exclusions, error);
    file_remove(reports);
    free(reports);
    outputs_restore_dates(&project->outputs);
    if (done && !is_trial)
        done = note_trial(project, !ran->succeeded, error);
    strings_release(&environment);
    return done;
}

char *project_status_folder(const Project *project) {
    return path_join(project->scratch, "status");
}

char *project_staged_recipe(const Project *project) {
    return path_join(project->scratch, "recipe");
}

bool project_rebuild_under(Project *project, const Request *request, Exclusions *exclusions,
                           CommandResult *ran, Error *error) {
    char *staged = project_staged_recipe(project);
    Strings paths = {0};
    recipe_list_files(request->recipe, &paths);
    bool done = folder_make(staged, error);
    for (int i = 0; done && i < paths.count; i++) {
        char *copy = path_join(staged, path_base(paths.items[i]));
        done = file_copy(paths.items[i], copy, error);
        free(copy);
    }
    if (done)
        done = project_rebuild(project, request,
                               (BuildEnv){.recipe = staged, .exclusions = exclusions}, ran, error);
    strings_release(&paths);
    free(staged);
    return done;
}

bool project_check(Project *project, const Request *request, BuildEnv env, CommandResult *ran,
                   Error *error) {
    *ran = (CommandResult){.succeeded = true};
    if (!request->check)
        return true;
    Strings environment = {0};
    double seconds = 0;
    // The check may well build what it tests.
    double usual =
        env.recipe || env.variables ? project->check_seconds + project->build_seconds : 0;
    ShellCommand check = {
        .text = request->check, .environment = &environment, .usual_seconds = usual};
    bool done = environment_for(request, env, &environment, error);
    if (done)
        done = run_shell(project, request, check, ran, &seconds, error);
    if (!env.recipe && !env.variables) {
        project->check_seconds = seconds;
        take_outputs(project, true);
    }
    strings_release(&environment);
    return done;
}

bool project_restore(Project *project, const Request *request, Error *error) {
    if (!project->altered)
        return true;
    progress_phase("putting your own build back");
    discard_trial(project);
    CommandResult ran;
    bool done = project_rebuild(project, request, (BuildEnv){0}, &ran, error);
    buffer_release(&ran.printed);
    return done;
}

char *command_result_warning(const CommandResult *ran) {
    static const char label[] = "honecc: warning: ";
    const char *found = strstr(buffer_text(&ran->printed), label);
    return found ? text_slice(found + strlen(label), strcspn(found + strlen(label), "\n")) : NULL;
}
