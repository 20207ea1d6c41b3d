#include "program/project.h"

#include "base/path.h"
#include "base/progress.h"
#include "base/workers.h"
#include "build/intercept.h"
#include "launch/launch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// A build or check under a recipe may take this many times the baseline's time, and a margin more.
static const double limit_factor = 10, margin_seconds = 30;

enum { SECONDS_A_DAY = 86400, PRINTED_LIMIT = 1 << 30 };

static bool take_lock(Project *project, Error *error) {
    char *path = path_join(project->home, "lock");
    project->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool taken = project->lock >= 0 || error_system(error, "cannot write %s", path);
    free(path);
    if (taken && flock(project->lock, LOCK_EX | LOCK_NB) != 0) {
        error_set(error, ERROR_MACHINE, "another honecc is already at work in %s", project->root);
        return error_note(
            error,
            "Wait for it to end, or stop it; two would spoil each other's builds and timings.");
    }
    return taken;
}

// __DATE__ and __TIME__ must not make two builds differ.
static void fix_build_date(void) {
    char today[32];
    snprintf(today, sizeof today, "%lld", (long long)time(NULL) / SECONDS_A_DAY * SECONDS_A_DAY);
    setenv("SOURCE_DATE_EPOCH", today, false);
}

bool project_make_home(const char *home, Error *error) {
    char *ignore = path_join(home, ".gitignore");
    bool made =
        folder_make(home, error) && (file_exists(ignore) || file_replace(ignore, "*\n", 2, error));
    free(ignore);
    return made;
}

bool project_open(Project *project, Error *error) {
    *project = (Project){.root = path_current(), .lock = -1};
    project->home = path_join(project->root, PROJECT_FOLDER);
    char *programs = path_join(project->home, PROGRAMS_FOLDER);
    bool locked = folder_make(programs, error) && take_lock(project, error);
    free(programs);
    if (!locked)
        return false;
    fix_build_date();
    project->scratch = path_join(project->home, "scratch");
    file_remove(project->scratch);
    char *store = path_join(project->home, "store.sqlite");
    if (folder_make(project->scratch, error) && project_make_home(project->home, error))
        project->store = store_open(store, error);
    free(store);
    return project->store != NULL;
}

void project_close(Project *project) {
    if (project->altered)
        progress_warn("the built files in this folder are from a trial; clean and build again "
                      "before you use them");
    store_close(project->store);
    if (project->scratch)
        file_remove(project->scratch);
    if (project->lock >= 0)
        close(project->lock);
    strings_release(&project->outputs);
    free(project->scratch);
    free(project->home);
    free(project->root);
    *project = (Project){.lock = -1};
}

static bool run_shell(const Project *project, const char *command, const Strings *environment,
                      double usual_seconds, Ran *ran, double *seconds, Error *error) {
    Job job = {.argv = SHELL(command),
               .folder = project->root,
               .environment = environment,
               .unpinned = true};
    if (usual_seconds > 0)
        job.limits = (Limits){.seconds = limit_factor * usual_seconds + margin_seconds,
                              .memory = workers_memory() / 4 * 3};
    job.limits.printed = PRINTED_LIMIT;
    Outcome outcome = {0};
    bool done = process_capture(&job, &outcome, &ran->printed, error);
    ran->succeeded = done && outcome.status == 0;
    ran->cpu = outcome.cpu;
    *seconds += outcome.wall;
    return done;
}

static bool environment_for(const Request *request, Terms terms, Strings *environment,
                            Error *error) {
    strings_adopt(environment,
                  text_format(RECIPE_VARIABLE "=%s", terms.recipe ? terms.recipe : "off"));
    strings_adopt(environment, text_format(PROJECT_VARIABLE "=%s", request->names));
    if (terms.counts) {
        strings_adopt(environment, text_format(INSTRUMENT_VARIABLE "=%s", terms.counts));
        strings_add(environment, "LLVM_PROFILE_FILE=/dev/null");
    }
    return !terms.recipe || intercept_environment(environment, error);
}

// A build tool sees no reason to build again when only the recipe has changed. Making its outputs
// look old gives it one, and unlike removing them can break nothing.
static void age_outputs(const Project *project) {
    const struct timespec long_ago[] = {{0, UTIME_OMIT}, {SECONDS_A_DAY, 0}};
    for (int i = 0; i < project->outputs.count; i++)
        utimensat(AT_FDCWD, project->outputs.items[i], long_ago, AT_SYMLINK_NOFOLLOW);
}

// A clean that fails has mostly found nothing to clean, and the build will show it if not.
static bool clean_and_build(const Project *project, const Request *request,
                            const Strings *environment, Ran *ran, double *seconds, Error *error) {
    if (request->clean && !run_shell(project, request->clean, NULL, 0, ran, seconds, error))
        return false;
    return run_shell(project, request->build, environment, project->build_seconds, ran, seconds,
                     error);
}

static bool record_build(Project *project, const Request *request, const char *records,
                         Error *error) {
    Strings environment = {0};
    strings_adopt(&environment, text_format(RECORD_VARIABLE "=%s", records));
    Ran ran = {0};
    double seconds = 0;
    bool built = environment_for(request, (Terms){0}, &environment, error) &&
                 intercept_environment(&environment, error) &&
                 clean_and_build(project, request, &environment, &ran, &seconds, error);
    if (built && !ran.succeeded) {
        error_set(error, ERROR_PROJECT, "your build fails, before honecc has changed anything: %s",
                  request->build);
        process_quote(&ran.printed, error);
        built = error_note(error, "Mend it so that it works from this folder, then tune again.");
    }
    project->build_seconds = seconds;
    buffer_release(&ran.printed);
    strings_release(&environment);
    return built;
}

bool project_record(Project *project, const Request *request, Recording *recording, Error *error) {
    char *records = path_join(project->scratch, "records");
    char *list = text_format("outputs of %s in %s", request->build, project->root);
    bool recorded = store_get_list(project->store, list, &project->outputs, error);
    // Ageing a file counts as changing it, so it must come before the recording begins.
    age_outputs(project);
    strings_release(&project->outputs);
    recorded = recorded && recording_begin(records, error) &&
               record_build(project, request, records, error) &&
               recording_load(records, project->root, recording, error);
    if (recorded)
        recording_outputs(recording, &project->outputs);
    recorded = recorded && store_put_list(project->store, list, &project->outputs, error);
    free(list);
    free(records);
    return recorded;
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

bool project_rebuild(Project *project, const Request *request, Terms terms, Ran *ran,
                     Error *error) {
    Strings environment = {0};
    double seconds = 0;
    *ran = (Ran){0};
    age_outputs(project);
    char *reports = path_join(project->scratch, "exclusions");
    if (terms.exclusions)
        strings_adopt(&environment, text_format(EXCLUSIONS_VARIABLE "=%s", reports));
    bool done = folder_make(reports, error) &&
                environment_for(request, terms, &environment, error) &&
                clean_and_build(project, request, &environment, ran, &seconds, error) &&
                (!terms.exclusions || read_exclusions(reports, terms.exclusions, error));
    file_remove(reports);
    free(reports);
    project->altered = terms.recipe || !ran->succeeded;
    strings_release(&environment);
    return done;
}

bool project_check(Project *project, const Request *request, Terms terms, Ran *ran, Error *error) {
    *ran = (Ran){.succeeded = true};
    if (!request->check)
        return true;
    Strings environment = {0};
    double seconds = 0;
    // The check may well build what it tests.
    double usual = terms.recipe ? project->check_seconds + project->build_seconds : 0;
    bool done = environment_for(request, terms, &environment, error) &&
                run_shell(project, request->check, &environment, usual, ran, &seconds, error);
    if (!terms.recipe)
        project->check_seconds = seconds;
    strings_release(&environment);
    return done;
}

bool project_restore(Project *project, const Request *request, Error *error) {
    if (!project->altered)
        return true;
    progress_phase("putting your own build back");
    Ran ran;
    bool done = project_rebuild(project, request, (Terms){0}, &ran, error);
    buffer_release(&ran.printed);
    return done;
}

char *ran_warning(const Ran *ran) {
    static const char label[] = "honecc: warning: ";
    const char *found = strstr(buffer_text(&ran->printed), label);
    return found ? text_slice(found + strlen(label), strcspn(found + strlen(label), "\n")) : NULL;
}
