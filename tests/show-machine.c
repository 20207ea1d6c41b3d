// Prints what honecc takes this machine to offer.
#include "process/threads.h"

#include <stdio.h>

int main(void) {
    printf("%d cores, %zu bytes\n", workers_available(), workers_memory());
    return 0;
}
