/*
 * record/privileged: cvviz-privileged, the only part of cvviz that needs privileges. It opens perf
 * events and files of /proc for the recorder, loads the eBPF programs, and hands over their
 * descriptors (protocol.h). All code that it runs is in this folder, in libc or in libbpf.
 *
 * It takes no path from its caller, writes no file but the kernel's list of uprobes, and accepts
 * only requests of the exact size and version. Once the events are open, the recorder has it
 * confine itself, before the recorder reads anything of the program's. From then on it has fewer
 * capabilities, and reads only the files of the attached process and its descendants (family.h), or
 * for the whole machine only where threads wait.
 *
 * Standard input is the socket. Through sudo, which passes no descriptors, the one argument names
 * an abstract socket to connect to.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "capabilities.h"
#include "events.h"
#include "family.h"
#include "message.h"
#include "task-files.h"
#include "uprobes.h"

typedef enum { PHASE_SET_UP, PHASE_FAMILY, PHASE_MACHINE } Phase;

typedef struct {
    Channel channel;
    Phase phase;
    Events events; /* Our mappings keep the buffers alive until the recorder has its own. */
    Family family;
    Uprobes uprobes;
} Server;

static void send_done(const Channel *channel)
{
    channel_send(channel, &(Reply){.type = REPLY_DONE}, -1);
}

static int open_permitted_task(Server *server, const TaskQuery *query)
{
    if (server->phase == PHASE_FAMILY)
        return family_open_task(&server->family, query->tid);
    errno = EPERM;
    return query->file == TASK_SYSTEM_CALL || query->file == TASK_WAIT_CHANNEL ||
                   query->file == TASK_KERNEL_STACK
               ? task_open(query->tid)
               : -1;
}

static void peek(Server *server, const TaskQuery *query)
{
    Reply reply = {.type = REPLY_DONE};
    int task = open_permitted_task(server, query), fd = -1;
    if (task >= 0 &&
        (task_file_is_text(query->file) ? task_file_read(task, query, reply.text, sizeof reply.text)
                                        : (fd = task_file_open(task, query)) >= 0))
        channel_send(&server->channel, &reply, fd);
    else
        channel_give_up(&server->channel, STAGE_START, "cannot look at thread %d", query->tid);
    if (fd >= 0)
        close(fd);
    if (task >= 0)
        close(task);
}

/* Returns false if the helper must not go on. */
static bool confine(Server *server, pid_t target)
{
    events_seal(&server->events);
    server->phase = target ? PHASE_FAMILY : PHASE_MACHINE;
    if ((target && !family_open(&server->family, target, server->channel.recorder)) ||
        !capabilities_keep_for_task_files())
        return channel_give_up(&server->channel, STAGE_START, "cannot confine cvviz-privileged");
    send_done(&server->channel);
    return true;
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
    send_done(channel);
}

static bool is_in_order(const Server *server, const Request *request)
{
    switch (request->type) {
    case REQUEST_OPEN:
        return server->phase == PHASE_SET_UP && request->plan.scope <= SCOPE_PROCESS;
    case REQUEST_FOLLOW:
    case REQUEST_DETACH:
    case REQUEST_CONFINE:
        return server->phase == PHASE_SET_UP;
    case REQUEST_OPEN_PROBES:
        return server->phase == PHASE_SET_UP && !server->uprobes.buffers;
    case REQUEST_ADD_PROBE:
    case REQUEST_FOLLOW_PROBES:
        return server->phase != PHASE_MACHINE && server->uprobes.buffers &&
               request->probe.fetch < FETCHES;
    case REQUEST_PEEK:
        return server->phase != PHASE_SET_UP && request->task.file < TASK_FILES;
    default:
        return false;
    }
}

static bool follow_probes(Server *server, const Request *request)
{
    pid_t tid = request->task.tid;
    int task = server->phase == PHASE_FAMILY ? family_open_task(&server->family, tid) : -1;
    if (task >= 0)
        close(task);
    else if (server->phase == PHASE_FAMILY)
        return errno == ENOENT || errno == ESRCH ||
               channel_give_up(&server->channel, STAGE_EVENTS, "cannot probe thread %d", tid);
    return uprobes_follow(&server->uprobes, &server->channel, request->probe.group, tid);
}

/* It has told the recorder when it returns false. */
static bool open_events(Server *server, const Request *request, int file)
{
    const Channel *channel = &server->channel;
    switch (request->type) {
    case REQUEST_OPEN:
        return events_open(&server->events, channel, &request->plan);
    case REQUEST_FOLLOW:
        return events_follow(&server->events, channel, request->task.tid);
    case REQUEST_OPEN_PROBES:
        return uprobes_open(&server->uprobes, channel, request->plan.buffer_size[BUFFER_STATE]);
    case REQUEST_ADD_PROBE:
        return uprobes_add(&server->uprobes, channel, &request->probe, file);
    default:
        return follow_probes(server, request);
    }
}

/* Returns false if the helper must not go on. */
static bool serve(Server *server, const Request *request, int file)
{
    const Channel *channel = &server->channel;
    if (!is_in_order(server, request)) {
        errno = EPERM;
        channel_give_up(channel, STAGE_START, "request %u is unknown or out of order",
                        request->type);
    } else if (request->type == REQUEST_CONFINE) {
        return confine(server, request->task.tid);
    } else if (request->type == REQUEST_PEEK) {
        peek(server, &request->task);
    } else if (request->type == REQUEST_DETACH) {
        detach(channel);
    } else if (open_events(server, request, file)) {
        send_done(channel);
    }
    return true;
}

static ssize_t receive(Server *server, Request *request, int *file)
{
    if (server->phase == PHASE_FAMILY)
        family_wait(&server->family, server->channel.socket);
    return message_receive(server->channel.socket, request, sizeof *request, file);
}

int main(int argc, char **argv)
{
    static Server server;
    if (!capabilities_keep_for_events()) {
        perror("cvviz-privileged cannot drop its capabilities");
        return 2;
    }
    if (!channel_open(&server.channel, argc == 2 ? argv[1] : NULL)) {
        perror("cvviz-privileged, which only cvviz record runs, cannot reach the recorder");
        return 2;
    }
    /* After Ctrl-C the recorder still asks who holds the locks. */
    signal(SIGINT, SIG_IGN);

    Request request;
    int file;
    for (ssize_t size; (size = receive(&server, &request, &file)) > 0;) {
        if (size != sizeof request || request.version != PROTOCOL_VERSION) {
            errno = EPROTO;
            channel_give_up(&server.channel, STAGE_START,
                            "cvviz and cvviz-privileged are of different versions");
            return 1;
        }
        if (!serve(&server, &request, file))
            return 1;
        if (file >= 0)
            close(file);
    }
    return 0;
}
