/* The helper's end of the socket. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "protocol.h"

typedef struct {
    int socket;
    pid_t recorder;
} Channel;

/* `name` is that of an abstract socket, or NULL for standard input. */
bool channel_open(Channel *channel, const char *name);

/* `fd` may be -1. */
bool channel_send(const Channel *channel, const Reply *reply, int fd);

/* Reports errno, and returns false. */
__attribute__((format(printf, 3, 4))) bool channel_give_up(const Channel *channel, Stage stage,
                                                           const char *format, ...);
