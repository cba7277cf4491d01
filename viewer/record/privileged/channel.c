#include "channel.h"

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

static int connect_to(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = message_abstract_address(&address, name);
    int fd = message_socket(0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 ? fd : -1;
}

/* The recorder's id comes from the kernel. Under sudo, its user must be the one who ran sudo. */
bool channel_open(Channel *channel, const char *name)
{
    struct ucred peer;
    channel->socket = name ? connect_to(name) : STDIN_FILENO;
    if (channel->socket < 0 || !message_peer(channel->socket, &peer))
        return false;
    channel->recorder = peer.pid;
    const char *caller = getenv("SUDO_UID");
    errno = EPERM;
    return peer.pid > 0 && (!name || (caller && peer.uid == strtoul(caller, NULL, 10)));
}

bool channel_send(const Channel *channel, const Reply *reply, int fd)
{
    size_t size = offsetof(Reply, text) + strlen(reply->text) + 1;
    return message_send(channel->socket, reply, size, fd);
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
