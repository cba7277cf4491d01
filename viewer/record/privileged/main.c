/*
 * cvviz-privileged: the only part of cvviz that needs privileges. It opens perf events and files of
 * /proc for the recorder. It takes no path from its caller and writes no file.
 *
 * Standard input is the socket. Through sudo, which passes no descriptors, the one argument names
 * an abstract socket to connect to.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "events.h"
#include "task-files.h"

static void peek(const Channel *channel, const TaskQuery *query)
{
    Reply reply = {.type = REPLY_DONE};
    int fd = -1;
    if (task_file_is_text(query->file) ? task_file_read(query, reply.text, sizeof reply.text)
                                       : (fd = task_file_open(query)) >= 0)
        channel_send(channel, &reply, fd);
    else
        channel_give_up(channel, STAGE_START, "cannot look at thread %d", query->tid);
    if (fd >= 0)
        close(fd);
}

/* sudo holds the terminal and the standard streams until its own child exits. */
static void detach(const Channel *channel)
{
    signal(SIGHUP, SIG_IGN);
    pid_t child = channel->socket == STDIN_FILENO ? 0 : fork();
    if (child < 0) {
        channel_give_up(channel, STAGE_START, "cannot fork");
        return;
    }
    if (child > 0)
        _exit(0);
    setsid();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != channel->socket)
            dup2(null, fd);
    channel_send(channel, &(Reply){.type = REPLY_DONE}, -1);
}

static void serve(const Channel *channel, Events *events, const Request *request)
{
    if (request->type == REQUEST_PEEK)
        peek(channel, &request->task);
    else if (request->type == REQUEST_DETACH)
        detach(channel);
    else if (request->type == REQUEST_OPEN ? events_open(events, channel, &request->plan)
                                           : events_follow(events, channel, request->task.tid))
        channel_send(channel, &(Reply){.type = REPLY_DONE}, -1);
}

int main(int argc, char **argv)
{
    Channel channel;
    if (!channel_open(&channel, argc == 2 ? argv[1] : NULL)) {
        perror("cvviz-privileged, which only cvviz record runs, cannot reach the recorder");
        return 2;
    }
    /* After Ctrl-C the recorder still asks who holds the locks. */
    signal(SIGINT, SIG_IGN);

    /* Our mappings keep the rings alive until the recorder has its own. */
    static Events events;
    Request request;
    for (ssize_t size; (size = recv(channel.socket, &request, sizeof request, MSG_TRUNC)) > 0;) {
        if (size != sizeof request || request.version != PROTOCOL_VERSION) {
            errno = EPROTO;
            channel_give_up(&channel, STAGE_START,
                            "cvviz and cvviz-privileged are of different versions");
            return 1;
        }
        serve(&channel, &events, &request);
    }
    return 0;
}
