/* Messages between cvviz's processes, over real sockets. */
#include <fcntl.h>
#include <glib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/suite.h"
#include "viewer/record/privileged/message.h"

static int lowest_free_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    close(fd);
    return fd;
}

START_TEST(a_long_message_tells_its_size_and_leaves_the_next_whole)
{
    int ends[2];
    char text[] = "....";
    ck_assert(message_socket_pair(ends) && !message_wait(ends[1], 0));
    ck_assert(message_send(ends[0], "abcdef", 6, MESSAGE_NO_FD));
    ck_assert(message_send(ends[0], "x", 1, MESSAGE_NO_FD));
    ck_assert_int_eq(message_next_size(ends[1]), 6);
    ck_assert_int_eq(message_receive(ends[1], text, 3, NULL), 6);
    ck_assert_int_eq(message_receive(ends[1], text, 3, NULL), 1);
    ck_assert_str_eq(text, "xbc.");
}
END_TEST

START_TEST(a_child_passes_a_descriptor_and_its_exit_ends_the_socket)
{
    int socket, fd;
    char byte;
    pid_t child = message_fork(&socket);
    if (child == 0)
        _exit(!message_send(socket, "a", 1, open("/dev/zero", O_RDONLY | O_CLOEXEC)));
    ck_assert_int_eq(message_receive(socket, &byte, 1, &fd), 1);
    ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
    ck_assert(read(fd, &byte, 1) == 1 && byte == 0);
    ck_assert_int_eq(message_receive(socket, &byte, 1, &fd), 0);
    ck_assert_int_eq(fd, MESSAGE_NO_FD);
    ck_assert(!message_send(socket, "b", 1, MESSAGE_NO_FD));
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}
END_TEST

START_TEST(a_descriptor_that_is_not_wanted_is_never_opened)
{
    int ends[2];
    char byte;
    ck_assert(message_socket_pair(ends) && message_send(ends[0], "a", 1, ends[0]));
    int lowest = lowest_free_descriptor();
    ck_assert_int_eq(message_receive(ends[1], &byte, 1, NULL), 1);
    ck_assert_int_eq(lowest_free_descriptor(), lowest);
}
END_TEST

START_TEST(a_descriptor_beyond_the_limit_is_reported_lost)
{
    int ends[2], fd;
    char byte;
    struct rlimit before;
    ck_assert(message_socket_pair(ends) && message_send(ends[0], "a", 1, ends[0]));
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest_free_descriptor(), before.rlim_max});
    ssize_t size = message_receive(ends[1], &byte, 1, &fd);
    setrlimit(RLIMIT_NOFILE, &before);
    ck_assert_int_eq(size, 1);
    ck_assert_int_eq(fd, MESSAGE_LOST_FD);
}
END_TEST

TESTS(a_long_message_tells_its_size_and_leaves_the_next_whole,
      a_child_passes_a_descriptor_and_its_exit_ends_the_socket,
      a_descriptor_that_is_not_wanted_is_never_opened,
      a_descriptor_beyond_the_limit_is_reported_lost)
