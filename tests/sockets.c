/* Loaded with LD_PRELOAD, this logs every use of the network to the file $SOCKET_LOG.
 *
 * It sees the C libraries, such as FFmpeg and OpenVINO, and child processes. Python's audit hooks
 * see neither.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void note(const char *call, const char *host, int number) {
    FILE *log = fopen(getenv("SOCKET_LOG"), "a");
    fprintf(log, "%s %s %d\n", call, host ? host : "-", number);
    fclose(log);
}

int socket(int family, int type, int protocol) {
    if (family == AF_INET || family == AF_INET6) note("socket", NULL, family);
    return REAL(socket)(family, type, protocol);
}

int connect(int descriptor, __CONST_SOCKADDR_ARG to, socklen_t size) {
    const struct sockaddr_in *address = to.__sockaddr_in__;
    if (address->sin_family == AF_INET || address->sin_family == AF_INET6)
        note("connect", NULL, ntohs(address->sin_port)); /* at the same offset in both */
    return REAL(connect)(descriptor, to, size);
}

/* The C library's resolver opens its sockets without going through the two above. */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    note("getaddrinfo", host, 0);
    return REAL(getaddrinfo)(host, service, hints, found);
}
