#include "process/listeners.h"

#include "process/procfs.h"
#include "util/memory.h"
#include "util/text.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A table in /proc/net. A row is of a listener if its column `state`, counted from 0, has `value`.
typedef struct {
    const char *path;
    int state;
    const char *value;
    int inode;
} SocketTable;

static const SocketTable tables[] = {
    {"/proc/self/net/tcp", 3, "0A", 9},        {"/proc/self/net/tcp6", 3, "0A", 9},
    {"/proc/self/net/udp", 3, "07", 9},        {"/proc/self/net/udp6", 3, "07", 9},
    {"/proc/self/net/unix", 3, "00010000", 6},
};

typedef struct {
    Strings links; // each as a descriptor of such a socket reads: socket:[INODE]
    bool found;
} Listeners;

static void read_table(const SocketTable *table, Strings *links) {
    FILE *file = fopen(table->path, "re");
    char line[1024];
    while (file && fgets(line, sizeof line, file)) {
        Strings columns = {0};
        strings_split(&columns, line, " \n");
        if (columns.count > table->inode && text_equal(columns.items[table->state], table->value))
            strings_adopt(links, text_format("socket:[%s]", columns.items[table->inode]));
        strings_release(&columns);
    }
    if (file)
        fclose(file);
}

static void search_descriptors(pid_t pid, void *argument) {
    Listeners *listeners = argument;
    char *path = text_format("/proc/%d/fd", (int)pid);
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return;
    int descriptor = dirfd(folder);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char link[64] = "";
        if (descriptor >= 0 && readlinkat(descriptor, entry->d_name, link, sizeof link - 1) > 0)
            listeners->found |= strings_find(&listeners->links, link) >= 0;
    }
    closedir(folder);
}

bool listeners_exist(void) {
    Listeners listeners = {0};
    for (int i = 0; i < COUNT(tables); i++)
        read_table(&tables[i], &listeners.links);
    if (listeners.links.count)
        procfs_visit_descendants(search_descriptors, &listeners);
    strings_release(&listeners.links);
    return listeners.found;
}
