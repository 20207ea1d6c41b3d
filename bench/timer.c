// A plain timer that shares no code with honecc, to check what honecc claims.
//
//   timer SECONDS CORE PROGRAM_A PROGRAM_B ARGS…
//
// Runs the two programs in turn, alone on one core, and prints the median over pairs of A's wall
// time divided by B's, the ends of that median's 95% interval, and the number of pairs.
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_PAIRS = 10, MOST_PAIRS = 10000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double time_of(char *program, char **argv) {
    double started = now();
    pid_t child = fork();
    if (child == 0) {
        int nothing = open("/dev/null", O_WRONLY);
        argv[0] = program;
        if (nothing >= 0 && dup2(nothing, STDOUT_FILENO) >= 0)
            execv(program, argv);
        abort();
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) {
        fprintf(stderr, "timer: %s did not run to its end\n", program);
        exit(1);
    }
    return now() - started;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: timer SECONDS CORE PROGRAM_A PROGRAM_B ARGS...\n", stderr);
        return 2;
    }
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(strtoul(argv[2], NULL, 10), &core);
    sched_setaffinity(0, sizeof core, &core);

    static double ratios[MOST_PAIRS];
    char *programs[] = {argv[3], argv[4]};
    int count = 0;
    for (double end = now() + strtod(argv[1], NULL);
         count < MOST_PAIRS && (count < LEAST_PAIRS || now() < end); count++) {
        double seconds[2];
        for (int turn = count; turn < count + 2; turn++)
            seconds[turn % 2] = time_of(programs[turn % 2], argv + 4);
        ratios[count] = seconds[0] / seconds[1];
    }
    qsort(ratios, (size_t)count, sizeof *ratios, ascending);
    int outer = (int)(count / 2.0 - 0.98 * sqrt(count));
    printf("%.4f %.4f %.4f %d\n", (ratios[count / 2] + ratios[(count - 1) / 2]) / 2, ratios[outer],
           ratios[count - 1 - outer], count);
    return 0;
}
