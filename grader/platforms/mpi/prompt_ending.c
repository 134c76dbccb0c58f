/* Preloaded into Open MPI 5's mpiexec, which sleeps twice for 0.25 s as it ends a failed run. Once a
 * rank has died of a signal, the verdict is certain and there is nothing to wait for. After a plain
 * exit the sleeps stay, since another rank may be about to print why the program gives up. */
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define GRACE_NANOSECONDS 250000000

static volatile int has_crashed;

pid_t waitpid(pid_t pid, int* status, int options) {
    const pid_t ended = syscall(SYS_wait4, pid, status, options, NULL);
    if (ended > 0 && status && WIFSIGNALED(*status)) has_crashed = 1;
    return ended;
}

int nanosleep(const struct timespec* time, struct timespec* left) {
    if (has_crashed && time->tv_sec == 0 && time->tv_nsec == GRACE_NANOSECONDS) return 0;
    return syscall(SYS_nanosleep, time, left);
}
