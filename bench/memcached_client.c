// A load for memcached: batches of requests, of which one in ten is a `set`. It prints a checksum
// of all answers.
//
//   memcached_client PORT KEYS LARGEST_VALUE
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCHES = 1000, REQUESTS = 200, MOST_BYTES = 1000 };

// The answer to `mn`, which ends a batch.
static const char batch_end[] = "MN\r\n";

static char text[REQUESTS * (MOST_BYTES + 100)];

static size_t write_batch(unsigned long *state, unsigned long keys, unsigned long largest) {
    size_t size = 0;
    for (int i = 0; i < REQUESTS; i++) {
        *state = *state * 6364136223846793005UL + 1442695040888963407UL;
        unsigned long key = (*state >> 33) % keys;
        int length = (int)(1 + key % largest);
        char *end = text + size;
        size_t room = sizeof text - size;
        size += (size_t)(i % 10 ? snprintf(end, room, "get user:%lu\r\n", key)
                                : snprintf(end, room, "set user:%lu 0 0 %d\r\n%0*d\r\n", key,
                                           length, length, i / 10 % 10));
    }
    return size + (size_t)snprintf(text + size, sizeof text - size, "mn\r\n");
}

static int read_answers(int server, unsigned long *checksum) {
    size_t size = 0, ending = strlen(batch_end);
    while (size < ending || memcmp(text + size - ending, batch_end, ending) != 0) {
        ssize_t got = read(server, text + size, sizeof text - size);
        if (got <= 0)
            return 0;
        size += (size_t)got;
    }
    for (size_t i = 0; i < size; i++)
        *checksum = *checksum * 31 + (unsigned char)text[i];
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    unsigned long keys = strtoul(argv[2], NULL, 10), largest = strtoul(argv[3], NULL, 10);
    if (!keys || !largest || largest > MOST_BYTES)
        return 2;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(argv[1], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    if (server < 0 || connect(server, (struct sockaddr *)&address, sizeof address))
        return 1;
    unsigned long state = 1, checksum = 0;
    for (int i = 0; i < BATCHES; i++) {
        size_t size = write_batch(&state, keys, largest);
        if (write(server, text, size) != (ssize_t)size || !read_answers(server, &checksum))
            return 1;
    }
    printf("%lx\n", checksum);
    return 0;
}
