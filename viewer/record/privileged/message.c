#include "message.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC };

typedef union {
    char bytes[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
} Ancillary;

int message_socket(int flags)
{
    return socket(AF_UNIX, SOCKET_TYPE | flags, 0);
}

bool message_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCKET_TYPE, 0, ends) == 0;
}

pid_t message_fork(int *socket)
{
    int ends[2];
    *socket = -1;
    if (!message_socket_pair(ends))
        return -1;
    pid_t child = fork();
    int reason = errno;
    close(ends[child == 0 ? 0 : 1]);
    if (child < 0)
        close(ends[0]);
    else
        *socket = ends[child == 0 ? 1 : 0];
    errno = reason;
    return child;
}

socklen_t message_abstract_address(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

bool message_peer(int socket, struct ucred *peer)
{
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0;
}

bool message_send(int socket, const void *data, size_t size, int fd)
{
    Ancillary ancillary = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    if (fd >= 0) {
        ancillary.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&ancillary.header), &fd, sizeof fd);
        message.msg_control = &ancillary;
        message.msg_controllen = sizeof ancillary;
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) >= 0;
}

bool message_wait(int socket, int milliseconds)
{
    int ready;
    do
        ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, milliseconds);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

ssize_t message_next_size(int socket)
{
    return recv(socket, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
}

ssize_t message_receive(int socket, void *data, size_t room, int *fd)
{
    Ancillary ancillary = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){data, room}, .msg_iovlen = 1};
    if (fd) {
        *fd = MESSAGE_NO_FD;
        message.msg_control = &ancillary;
        /* CMSG_SPACE's padding would make room for a second descriptor, which nobody closes. */
        message.msg_controllen = CMSG_LEN(sizeof *fd);
    }
    ssize_t size = recvmsg(socket, &message, MSG_TRUNC | MSG_CMSG_CLOEXEC);
    if (!fd || size < 0)
        return size;
    if (CMSG_FIRSTHDR(&message) && ancillary.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&ancillary.header), sizeof *fd);
    else if (message.msg_flags & MSG_CTRUNC)
        *fd = MESSAGE_LOST_FD;
    return size;
}
