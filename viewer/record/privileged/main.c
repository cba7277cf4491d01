/*
 * cvviz-privileged: the only part of cvviz that needs privileges. It opens perf events, hands their
 * descriptors to the recorder and exits. It takes no path from its caller and writes no file.
 *
 * Standard input is the socket. Through sudo, which passes no descriptors, the one argument names
 * an abstract socket to connect to.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "sources.h"
#include "tracefs.h"

typedef struct {
    int socket;
    struct ucred recorder;
    Request request;
    uint64_t tracepoint_ids[SOURCES];
} Helper;

static bool send_reply(const Helper *helper, Reply *reply, int fd)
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
    return sendmsg(helper->socket, &message, MSG_NOSIGNAL) >= 0;
}

/* Reports errno, and returns false. */
__attribute__((format(printf, 3, 4))) static bool give_up(const Helper *helper, Stage stage,
                                                          const char *format, ...)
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
    send_reply(helper, &reply, -1);
    return false;
}

static bool send_formats(Helper *helper)
{
    int events = tracefs_open_events();
    if (events < 0)
        return give_up(helper, STAGE_TRACEFS, "cannot read tracefs");
    for (SourceId id = 0; id < SOURCES; id++) {
        if (sources[id].attributes.type != PERF_TYPE_TRACEPOINT)
            continue;
        Reply reply = {.type = REPLY_FORMAT, .event.source = id};
        bool found = tracefs_read_format(events, sources[id].name, reply.text, sizeof reply.text);
        const char *number = found ? strstr(reply.text, "\nID: ") : NULL;
        if (!number && sources[id].is_optional)
            continue;
        if (!number)
            return give_up(helper, STAGE_TRACEFS, "cannot read the tracepoint %s",
                           sources[id].name);
        helper->tracepoint_ids[id] = strtoull(number + strlen("\nID: "), NULL, 10);
        if (!send_reply(helper, &reply, -1))
            return false;
    }
    return true;
}

/* The first to map a ring pays for it against the locked-memory limit, from which we are exempt. */
static bool attach_to_ring(const Helper *helper, int fd, RingKind ring, int owners[RING_KINDS])
{
    if (owners[ring] >= 0)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owners[ring]) == 0;
    owners[ring] = fd;
    size_t size = helper->request.ring_size[ring] + sysconf(_SC_PAGESIZE);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED;
}

static bool send_events_of_cpu(const Helper *helper, int cpu)
{
    int owners[RING_KINDS];
    memset(owners, -1, sizeof owners);
    for (SourceId id = 0; id < SOURCES; id++) {
        const Source *source = &sources[id];
        if (!source_is_wanted(source, &helper->request) ||
            (source->is_optional && !helper->tracepoint_ids[id]))
            continue;
        struct perf_event_attr attributes =
            source_attributes(source, helper->tracepoint_ids[id], &helper->request);
        pid_t task = attributes.inherit ? helper->recorder.pid : -1;
        int fd =
            (int)syscall(SYS_perf_event_open, &attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && id == 0 && errno == ENODEV)
            return true; /* The CPU is offline. */
        if (fd < 0 || (source->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, source->filter) < 0))
            return give_up(helper, STAGE_EVENTS, "cannot open the perf event %s", source->name);
        if (!attach_to_ring(helper, fd, source->ring, owners))
            return give_up(
                helper, STAGE_MEMORY,
                "cannot lock memory for the kernel's buffers (try a smaller --buffer-size)");
        Reply reply = {REPLY_EVENT, source->ring,
                       cpu,         {id, attributes.inherit, attributes.sample_type},
                       0,           ""};
        if (!send_reply(helper, &reply, fd))
            return false;
    }
    return true;
}

static bool serve(Helper *helper)
{
    ssize_t size = recv(helper->socket, &helper->request, sizeof helper->request, MSG_TRUNC);
    if (size != sizeof helper->request || helper->request.version != PROTOCOL_VERSION) {
        errno = EPROTO;
        return give_up(helper, STAGE_START, "cvviz and cvviz-privileged are of different versions");
    }
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    if (!send_formats(helper))
        return false;
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
        if (!send_events_of_cpu(helper, cpu))
            return false;

    /* Whether it shows addresses is decided by who opened it. */
    int symbols = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (symbols >= 0 && !send_reply(helper, &(Reply){.type = REPLY_SYMBOLS}, symbols))
        return false;

    /* Our mappings keep the rings alive until the recorder has its own. */
    char byte;
    return send_reply(helper, &(Reply){.type = REPLY_DONE}, -1) &&
           recv(helper->socket, &byte, 1, 0) == 0;
}

static int connect_to(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 ? fd : -1;
}

/* The kernel says who the recorder is, so it can have only its own children followed. */
static bool identify_recorder(Helper *helper, bool through_sudo)
{
    socklen_t size = sizeof helper->recorder;
    if (helper->socket < 0 ||
        getsockopt(helper->socket, SOL_SOCKET, SO_PEERCRED, &helper->recorder, &size) < 0)
        return false;
    const char *caller = getenv("SUDO_UID");
    errno = EPERM;
    return helper->recorder.pid > 0 &&
           (!through_sudo || (caller && helper->recorder.uid == strtoul(caller, NULL, 10)));
}

int main(int argc, char **argv)
{
    Helper helper = {.socket = argc == 2 ? connect_to(argv[1]) : STDIN_FILENO};
    if (!identify_recorder(&helper, argc == 2)) {
        perror("cvviz-privileged, which only cvviz record runs, cannot reach the recorder");
        return 2;
    }
    return serve(&helper) ? 0 : 1;
}
