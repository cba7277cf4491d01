/*
 * How cvviz's processes pass messages: over Unix sockets of type SOCK_SEQPACKET. A message arrives
 * whole and in order, and may carry one descriptor. The end of the socket tells that the other
 * process has shut it down or died, so no message is empty. Each pair of processes defines its own
 * contents.
 *
 * It is in this folder because the helper runs it as root. It needs libc alone and allocates
 * nothing. All its descriptors are closed on exec, and a function that fails sets errno.
 */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

enum {
    MESSAGE_NO_FD = -1,
    MESSAGE_LOST_FD = -2 /* one was sent, but the receiver is at its limit on open files */
};

/* `flags` is 0 or SOCK_NONBLOCK. */
int message_socket(int flags);
bool message_socket_pair(int ends[2]);

/* As fork(), and it gives each of the two processes its end of a new socket. */
pid_t message_fork(int *socket);

/* Fills in the address for a name in the abstract namespace, and returns its size. */
socklen_t message_abstract_address(struct sockaddr_un *address, const char *name);

/* The other process and its user when the socket was connected, as the kernel saw them. */
bool message_peer(int socket, struct ucred *peer);

/* `fd` may be MESSAGE_NO_FD. If the other end has gone, it fails and raises no SIGPIPE. */
bool message_send(int socket, const void *data, size_t size, int fd);

/* Whether, within that time, a message or the end of the socket is there to be received. */
bool message_wait(int socket, int milliseconds);

/* The size of the next message, which stays to be received. 0 or less if there is none yet. */
ssize_t message_next_size(int socket);

/*
 * Returns the size of the message as it was sent, of which `data` gets at most `room` bytes; 0 at
 * the end of the socket; or -1. With `fd` NULL, the kernel discards any descriptor.
 */
ssize_t message_receive(int socket, void *data, size_t room, int *fd);
