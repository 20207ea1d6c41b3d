// honecc-peak: runs a command so that the kernel's figure for its peak memory is the command's own.
//
//   honecc-peak COMMAND...
//
// That figure survives exec(), so a child of honecc starts with honecc's peak. A child of this
// small program starts with next to none. The program ends as the command has ended, but does not
// reap it. The supervisor (process/supervisor.c) then adopts the command, and reads its peak.
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 127 };

static _Noreturn void exec_command(char **command, const sigset_t *mask) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], command);
    perror(command[0]);
    _exit(EXIT_CANNOT_RUN);
}

static void die_of(int signal_number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: honecc-peak COMMAND...\n", stderr);
        return 2;
    }
    // A command may signal its whole process group, and survive that.
    sigset_t all, original;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original);

    pid_t child = fork();
    if (child == 0)
        exec_command(argv + 1, &original);
    if (child < 0) {
        perror("honecc-peak");
        return EXIT_CANNOT_RUN;
    }
    // The command leads its group, as in a terminal. The supervisor finds that group by ours.
    setpgid(child, child);
    setpgid(0, child);

    siginfo_t ending = {0};
    if (waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT) != 0)
        return EXIT_CANNOT_RUN;
    if (ending.si_code != CLD_EXITED)
        die_of(ending.si_status);
    return ending.si_status;
}
