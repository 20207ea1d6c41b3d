// A plain timer that shares no code with honecc, to check what honecc claims.
//
//   timer paired|alone SECONDS CORE PROGRAM_A PROGRAM_B ARGS…
//
// CORE is a core's number, or `all`. With `paired`, both programs run at once and their CPU time
// counts. With `alone`, they alternate and their wall time counts. The timer prints the median over
// pairs of A's time divided by B's, the ends of that median's 95% interval, and the number of
// pairs.
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Six pairs are the fewest whose range holds the median 95% of the time.
enum { MIN_PAIRS = 6, MAX_PAIRS = 10000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static pid_t start(char *program, char **argv) {
    pid_t child = fork();
    if (child == 0) {
        int nothing = open("/dev/null", O_WRONLY);
        argv[0] = program;
        if (nothing >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0)
            execv(program, argv);
        abort();
    }
    return child;
}

// Returns the child's CPU time.
static double finish(pid_t child, const char *program) {
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status)) {
        fprintf(stderr, "timer: %s did not run to its end\n", program);
        exit(1);
    }
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

static double ratio_paired(char **programs, int first, char **argv) {
    pid_t children[2];
    children[first] = start(programs[first], argv);
    children[!first] = start(programs[!first], argv);
    double seconds_a = finish(children[0], programs[0]);
    return seconds_a / finish(children[1], programs[1]);
}

static double wall_time(char *program, char **argv) {
    double started = now();
    finish(start(program, argv), program);
    return now() - started;
}

static double ratio_alone(char **programs, int first, char **argv) {
    double seconds[2];
    seconds[first] = wall_time(programs[first], argv);
    seconds[!first] = wall_time(programs[!first], argv);
    return seconds[0] / seconds[1];
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    if (argc < 6 || (strcmp(argv[1], "paired") != 0 && strcmp(argv[1], "alone") != 0)) {
        fputs("usage: timer paired|alone SECONDS CORE PROGRAM_A PROGRAM_B ARGS...\n", stderr);
        return 2;
    }
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(strtoul(argv[3], NULL, 10), &core);
    if (strcmp(argv[3], "all") != 0 && sched_setaffinity(0, sizeof core, &core) != 0) {
        fprintf(stderr, "timer: cannot run on core %s\n", argv[3]);
        return 1;
    }

    static double ratios[MAX_PAIRS];
    char *programs[] = {argv[4], argv[5]};
    double (*ratio)(char **, int, char **) =
        strcmp(argv[1], "paired") == 0 ? ratio_paired : ratio_alone;
    int count = 0;
    double deadline = now() + strtod(argv[2], NULL);
    while (count < MAX_PAIRS && (count < MIN_PAIRS || now() < deadline)) {
        ratios[count] = ratio(programs, count % 2, argv + 5);
        count++;
    }
    qsort(ratios, (size_t)count, sizeof *ratios, ascending);
    // The interval's ends are the order statistics 1.96 standard deviations from the middle rank.
    int outer = (int)(count / 2.0 - 0.98 * sqrt(count));
    printf("%.4f %.4f %.4f %d\n", (ratios[count / 2] + ratios[(count - 1) / 2]) / 2, ratios[outer],
           ratios[count - 1 - outer], count);
    return 0;
}
