#include "offload/ompt/event_log.h"

#include "offload/events.h"
#include "util/hash.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { WINDOW_EVENTS = 4096, WINDOW_BYTES = WINDOW_EVENTS * sizeof(Event) };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct EventLog {
    bool opened;
    int events, texts; // descriptors
    Event *window;
    int used;
    off_t size;
    Index numbers;
} event_log;

bool event_log_is_wanted(void) {
    return getenv(EVENTS_VARIABLE) != NULL;
}

uint64_t event_log_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static Event *next_window(void) {
    void *window = MAP_FAILED;
    if (posix_fallocate(event_log.events, event_log.size, WINDOW_BYTES) == 0)
        window = mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                      event_log.events, event_log.size);
    event_log.size += WINDOW_BYTES;
    event_log.used = 0;
    return window == MAP_FAILED ? NULL : window;
}

static void reset_after_fork(void) {
    event_log = (struct EventLog){0};
    pthread_mutex_init(&lock, NULL);
}

static int create(const char *ending) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.%s", getenv(EVENTS_VARIABLE), (int)getpid(), ending);
    return open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static void lock_and_open(void) {
    pthread_mutex_lock(&lock);
    if (event_log.opened)
        return;
    event_log =
        (struct EventLog){.opened = true, .events = create("events"), .texts = create("texts")};
    event_log.window = next_window();
    pthread_atfork(NULL, NULL, reset_after_fork);
}

void event_log_add(Event event) {
    static _Thread_local uint32_t thread;
    if (!thread)
        thread = (uint32_t)gettid();
    event.thread = thread;
    lock_and_open();
    Event *window = event_log.window;
    if (window)
        window[event_log.used++] = event;
    if (window && event_log.used == WINDOW_EVENTS) {
        event_log.window = next_window();
        if (!event_log.window)
            window[WINDOW_EVENTS - 1].kind = EVENT_LOSS;
        munmap(window, WINDOW_BYTES);
    }
    pthread_mutex_unlock(&lock);
}

static int find(Hash key) {
    lock_and_open();
    int number = index_get(&event_log.numbers, key);
    pthread_mutex_unlock(&lock);
    return number;
}

// Takes ownership of `line`, and returns its number.
static int put(Hash key, char *line) {
    for (char *at = strchr(line, '\n'); at; at = strchr(at, '\n'))
        *at = ' ';
    lock_and_open();
    if (index_get(&event_log.numbers, key) < 0) {
        index_put(&event_log.numbers, key, (int)event_log.numbers.count + 1);
        dprintf(event_log.texts, "%s\n", line);
    }
    int number = index_get(&event_log.numbers, key);
    pthread_mutex_unlock(&lock);
    free(line);
    return number;
}

uint32_t event_log_text(const char *text) {
    if (!text)
        return 0;
    Hash key = hash_number(0, (uintptr_t)text);
    int number = find(key);
    if (number < 0)
        number = put(key, text_copy(text));
    return (uint32_t)number;
}

uint32_t event_log_site(const void *caller, const char *directive) {
    Hash key = hash_number((uintptr_t)caller, (uintptr_t)directive);
    int number = find(key);
    if (number >= 0)
        return (uint32_t)number;
    Dl_info info;
    struct link_map *module = NULL;
    char path[PATH_MAX] = "";
    if (!dladdr1(caller, &info, (void **)&module, RTLD_DL_LINKMAP) ||
        !realpath(*module->l_name ? module->l_name : "/proc/self/exe", path))
        module = NULL;
    return (uint32_t)put(key, text_format("%s\t%#lx\t%s", module ? path : "",
                                          module ? (uintptr_t)caller - module->l_addr - 1 : 0,
                                          directive ? directive : ""));
}
