#include "channel.h"

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int connect_to(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 ? fd : -1;
}

/* The kernel says who the recorder is, and through sudo it must be sudo's caller. */
bool channel_open(Channel *channel, const char *name)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    channel->socket = name ? connect_to(name) : STDIN_FILENO;
    if (channel->socket < 0 ||
        getsockopt(channel->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    channel->recorder = peer.pid;
    const char *caller = getenv("SUDO_UID");
    errno = EPERM;
    return peer.pid > 0 && (!name || (caller && peer.uid == strtoul(caller, NULL, 10)));
}

bool channel_send(const Channel *channel, Reply *reply, int fd)
{
    union {
        char bytes[CMSG_SPACE(sizeof fd)];
        struct cmsghdr header;
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct iovec data = {reply, offsetof(Reply, text) + strlen(reply->text) + 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd >= 0) {
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return sendmsg(channel->socket, &message, MSG_NOSIGNAL) >= 0;
}

bool channel_give_up(const Channel *channel, Stage stage, const char *format, ...)
{
    int reason = errno;
    bool refused = reason == EACCES || reason == EPERM || reason == ENOSYS || reason == ENODEV ||
                   reason == ENOENT;
    Reply reply = {.type = refused ? REPLY_REFUSED : REPLY_FAILED, .stage = stage};
    va_list args;
    va_start(args, format);
    int length = vsnprintf(reply.text, sizeof reply.text, format, args);
    va_end(args);
    snprintf(reply.text + length, sizeof reply.text - length, ": %s", strerror(reason));
    channel_send(channel, &reply, -1);
    return false;
}
