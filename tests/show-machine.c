// Prints the cores and the memory that honecc would use on this machine.
#include "process/threads.h"

#include <stdio.h>

int main(void) {
    printf("%d cores, %zu bytes\n", workers_available(), workers_memory());
    return 0;
}
