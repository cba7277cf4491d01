/* SPDX-License-Identifier: MIT */
/* What liblttng-ust calls in place of the functions of the same names. */
#pragma once

#include <sys/socket.h>

/* For lttng_ust_add_fd_to_tracker(), whose callers go on with the number that it returns. */
int cv_descriptor_adopt(int fd);

/* After a buffer's file has been mapped. */
void cv_descriptors_release_buffer(int fd);

int cv_descriptor_close(int fd);
int cv_descriptor_shutdown(int fd, int how);
ssize_t cv_descriptor_write(int fd, const void *data, size_t size);
ssize_t cv_descriptor_sendmsg(int fd, const struct msghdr *message, int flags);
ssize_t cv_descriptor_recvmsg(int fd, struct msghdr *message, int flags);

/* For the child of a fork() that keeps its parent's buffers. */
void cv_descriptors_close_sockets(void);
