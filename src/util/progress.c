#include "util/progress.h"

#include "util/cancel.h"
#include "util/demangle.h"
#include "util/text.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct {
    pthread_mutex_t lock;
    pthread_t ticker;
    atomic_bool live;
    double deadline;
    const char *phase;
    char search_status[128], worker_status[64];
} line = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool on_terminal(void) {
    return isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
}

static const char *colour(const char *code) {
    const char *no_colour = getenv("NO_COLOR");
    return on_terminal() && !(no_colour && *no_colour) ? code : "";
}

static void draw(void) {
    if (!line.live || !line.phase)
        return;
    Buffer text = {0};
    buffer_add(&text, line.phase);
    if (isfinite(line.deadline)) {
        int left = (int)fmax(0, line.deadline - clock_now());
        buffer_format(&text, " | %d:%02d left", left / 60, left % 60);
    }
    if (*line.worker_status)
        buffer_format(&text, " | %s", line.worker_status);
    if (*line.search_status)
        buffer_format(&text, " | %s", line.search_status);
    // A line that wraps cannot be erased again.
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int width = window.ws_col ? window.ws_col - 1 : 79;
    fprintf(stderr, "\r\033[K%s%.*s%s", colour("\033[1m"), width, text.data, colour("\033[0m"));
    buffer_release(&text);
}

static void *tick(void *unused) {
    while (line.live) {
        pthread_mutex_lock(&line.lock);
        draw();
        pthread_mutex_unlock(&line.lock);
        usleep(250000);
    }
    return unused;
}

void progress_start(double deadline) {
    line.deadline = deadline;
    line.live = on_terminal();
    if (line.live && pthread_create(&line.ticker, NULL, tick, NULL) != 0)
        line.live = false;
}

void progress_move_deadline(double deadline) {
    pthread_mutex_lock(&line.lock);
    line.deadline = deadline;
    pthread_mutex_unlock(&line.lock);
}

void progress_finish(void) {
    if (!atomic_exchange(&line.live, false))
        return;
    pthread_join(line.ticker, NULL);
    fputs("\r\033[K", stderr);
}

void progress_phase(const char *phase) {
    pthread_mutex_lock(&line.lock);
    if (!line.live && !text_equal(phase, line.phase))
        fprintf(stderr, "honecc: %s\n", phase);
    line.phase = phase;
    draw();
    pthread_mutex_unlock(&line.lock);
}

void progress_search_status(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&line.lock);
    vsnprintf(line.search_status, sizeof line.search_status, format, arguments);
    pthread_mutex_unlock(&line.lock);
    va_end(arguments);
}

void progress_workers(const char *text) {
    pthread_mutex_lock(&line.lock);
    snprintf(line.worker_status, sizeof line.worker_status, "%s", text);
    pthread_mutex_unlock(&line.lock);
}

static void say(const char *label, const char *format, va_list arguments) {
    char mangled[8192];
    vsnprintf(mangled, sizeof mangled, format, arguments);
    char *message = demangle_text(mangled);
    pthread_mutex_lock(&line.lock);
    fprintf(stderr, "%shonecc: %s%s%s%s\n", line.live ? "\r\033[K" : "",
            *label ? colour("\033[33m") : "", label, *label ? colour("\033[0m") : "", message);
    draw();
    pthread_mutex_unlock(&line.lock);
    free(message);
}

void progress_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void progress_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}
