/* Preloaded into each rank under Open MPI. A rank talks to mpiexec over TCP, and sends two short
 * messages as it ends. TCP would hold the second back for 40 ms, which is half of a short run. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <unistd.h>

int connect(int socket, const struct sockaddr* address, socklen_t length) {
    int on = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return syscall(SYS_connect, socket, address, length);
}
