#include "process/cgroup.h"

#include "util/file.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TOP "/sys/fs/cgroup"

enum { FILE_LIMIT = 1 << 16 };

// Returns the first or second number in a file; INFINITY for "max", -1, or no file.
static double number_in(const char *group, const char *name, bool second) {
    char *path = path_join(group, name), *rest;
    Buffer text = {0};
    Error absent;
    file_read(path, FILE_LIMIT, &text, &absent);
    double number = strtod(buffer_text(&text), &rest);
    if (second)
        number = strtod(rest, NULL);
    buffer_release(&text);
    free(path);
    return number > 0 ? number : INFINITY;
}

// Lists the folders of this process's groups and of all groups above them. A line of
// /proc/self/cgroup is NUMBER:CONTROLLERS:PATH. Version 2 has no controllers there, and one tree
// for all.
static void list_groups(Strings *groups) {
    Buffer text = {0};
    Strings lines = {0};
    Error absent;
    file_read("/proc/self/cgroup", FILE_LIMIT, &text, &absent);
    strings_split(&lines, buffer_text(&text), "\n");
    for (int i = 0; i < lines.count; i++) {
        char *path = lines.items[i];
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path)
            continue;
        for (char *slash = path + strlen(path); slash; slash = strrchr(path, '/')) {
            *slash = '\0';
            strings_adopt(groups, text_format(TOP "/%s%s", controllers, path));
        }
    }
    strings_release(&lines);
    buffer_release(&text);
}

static double least_of_groups(double (*limit_of)(const char *group)) {
    Strings groups = {0};
    list_groups(&groups);
    double least = INFINITY;
    for (int i = 0; i < groups.count; i++)
        least = fmin(least, limit_of(groups.items[i]));
    strings_release(&groups);
    return least;
}

static double cores_of(const char *group) {
    double quota = number_in(group, "cpu.max", false), period = number_in(group, "cpu.max", true);
    if (isinf(quota)) {
        quota = number_in(group, "cpu.cfs_quota_us", false);
        period = number_in(group, "cpu.cfs_period_us", false);
    }
    return isinf(period) ? INFINITY : quota / period;
}

static double memory_of(const char *group) {
    return fmin(number_in(group, "memory.max", false),
                number_in(group, "memory.limit_in_bytes", false));
}

double cgroup_cores(void) {
    return least_of_groups(cores_of);
}

double cgroup_memory(void) {
    return least_of_groups(memory_of);
}
