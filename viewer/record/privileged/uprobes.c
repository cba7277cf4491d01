#include "uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "capabilities.h"
#include "cpus.h"
#include "message.h"
#include "tracefs.h"

#define DEFINITIONS "uprobe_events"
#define PREFIX "cvviz_"
#define SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)

/* Another recorder's probes are in use by then, which protects them. */
enum { ABANDONED_AFTER_SECONDS = 600 };

/* Returns how many of ours are still in use. It also removes what a killed janitor has left. */
static int remove_definitions(const Uprobes *uprobes)
{
    FILE *list = fdopen(openat(uprobes->tracefs, DEFINITIONS, O_RDONLY), "r");
    char *text = NULL;
    int left = 0;
    ssize_t size = list ? getdelim(&text, &(size_t){0}, '\0', list) : 0;
    for (char *rest = size > 0 ? text : NULL, *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "p:" PREFIX, strlen("p:" PREFIX)) != 0)
            continue;
        bool is_ours = strncmp(line + 2, uprobes->system, strlen(uprobes->system)) == 0;
        time_t made = strtoll(line + strlen("p:" PREFIX), NULL, 10);
        size_t length = strcspn(line, " ");
        line[0] = '-';
        line[length] = '\n';
        if ((is_ours || time(NULL) - made > ABANDONED_AFTER_SECONDS) &&
            write(uprobes->definitions, line, length + 1) < 0)
            left += is_ours && errno == EBUSY;
    }
    free(text);
    if (list)
        fclose(list);
    return left;
}

/* A killed recorder's socket may close before its events do. */
static _Noreturn void be_janitor(const Uprobes *uprobes, int socket)
{
    enum { MOST_TRIES = 600, PAUSE_US = 100000 };
    setsid();
    signal(SIGHUP, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    for (long fd = 0, end = sysconf(_SC_OPEN_MAX); fd < end && fd < 1 << 16; fd++)
        if (fd != socket && fd != uprobes->tracefs && fd != uprobes->definitions)
            close((int)fd);
    if (chdir("/") < 0 || !capabilities_keep_none())
        _exit(1);
    message_receive(socket, &(char){0}, 1, NULL);
    for (int i = 0; i < MOST_TRIES && remove_definitions(uprobes) > 0; i++)
        usleep(PAUSE_US);
    _exit(0);
}

static bool send_and_close(const Channel *channel, const Reply *reply, int fd)
{
    bool ok = channel_send(channel, reply, fd);
    close(fd);
    return ok;
}

static bool start_janitor(const Uprobes *uprobes, const Channel *channel)
{
    int socket;
    pid_t janitor = message_fork(&socket);
    if (janitor == 0)
        be_janitor(uprobes, socket);
    return janitor > 0 ? send_and_close(channel, &(Reply){.type = REPLY_JANITOR}, socket)
                       : channel_give_up(channel, STAGE_START, "cannot fork");
}

static int open_event(struct perf_event_attr attributes, pid_t task, int cpu)
{
    attributes.size = sizeof attributes;
    attributes.sample_type |= SAMPLE_TYPE;
    attributes.sample_id_all = attributes.disabled = attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_dummy(pid_t task, int cpu)
{
    return open_event(
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, task,
        cpu);
}

/* As in events.c, our mapping is the one that counts as locked memory. It lasts until we exit. */
static bool open_buffer(Uprobes *uprobes, const Channel *channel, int cpu, uint64_t size)
{
    int fd = open_dummy(-1, cpu);
    if (fd < 0 && errno == ENODEV)
        return true;
    if (fd < 0 || mmap(NULL, size + sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                       0) == MAP_FAILED)
        return channel_give_up(channel, STAGE_MEMORY, "cannot make the probes' buffers");
    uprobes->buffers[cpu] = fd;
    return channel_send(
        channel,
        &(Reply){.type = REPLY_EVENT, .cpu = cpu, .event = {SOURCE_BUFFER, 0, SAMPLE_TYPE}}, fd);
}

bool uprobes_open(Uprobes *uprobes, const Channel *channel, uint64_t buffer_size)
{
    uint32_t random = 0;
    Cpus online = cpus_online();
    uprobes->tracefs = tracefs_open(true);
    /* O_TRUNC would remove everyone's probes. */
    uprobes->definitions = uprobes->tracefs < 0 ? -1
                                                : openat(uprobes->tracefs, DEFINITIONS,
                                                         O_WRONLY | O_APPEND | O_CLOEXEC);
    if (uprobes->definitions < 0)
        return channel_give_up(channel, STAGE_TRACEFS,
                               "probes need a kernel with CONFIG_UPROBE_EVENTS, and the right to "
                               "write to tracefs");
    if (getrandom(&random, sizeof random, 0) < 0 ||
        !(uprobes->buffers = calloc(cpus_end(&online), sizeof(int))))
        return channel_give_up(channel, STAGE_START, "cannot prepare the probes");
    snprintf(uprobes->system, sizeof uprobes->system, PREFIX "%lld_%08" PRIx32,
             (long long)time(NULL), random);
    uprobes->cpu_count = cpus_end(&online);
    bool ok = start_janitor(uprobes, channel);
    for (int cpu = 0; ok && cpu < uprobes->cpu_count; cpu++)
        ok = open_buffer(uprobes, channel, cpu, buffer_size);
    /* It is there for the reason that pin_events() gives. */
    int pin = ok ? open_dummy(channel->recorder, -1) : -1;
    return ok && (pin >= 0 ? send_and_close(channel, &(Reply){.type = REPLY_LINK}, pin)
                           : channel_give_up(channel, STAGE_EVENTS, "cannot open a perf event"));
}

bool uprobes_add(const Uprobes *uprobes, const Channel *channel, const ProbeQuery *probe, int file)
{
    /* Go keeps the running goroutine in r14, and that has its stack's end in its second word. */
    static const char *const fetches[FETCHES] = {
        [FETCH_NOTHING] = "s=\\0:u64 t=\\0:u64 g=\\0:u64 e=\\0:u64",
        [FETCH_FRAME] = "s=%sp:u64 t=+0(%sp):u64 g=\\0:u64 e=\\0:u64",
        [FETCH_GO_FRAME] = "s=%sp:u64 t=+0(%sp):u64 g=%r14:u64 e=+8(%r14):u64",
    };
    char line[256], semaphore[24] = "";
    if (probe->semaphore)
        snprintf(semaphore, sizeof semaphore, "(0x%" PRIx64 ")", probe->semaphore);
    int length =
        snprintf(line, sizeof line,
                 "p:%s/g%" PRIu32 " /proc/self/fd/%d:0x%" PRIx64 "%s i=\\%" PRIu32 ":u64 %s\n",
                 uprobes->system, probe->group, file, probe->offset, semaphore, probe->id,
                 fetches[probe->fetch]);
    return write(uprobes->definitions, line, length) == length ||
           channel_give_up(channel, STAGE_EVENTS, "the kernel refuses the probe");
}

/*
 * A process keeps a probe while an event that was made for one of its living threads exists. But
 * the kernel swaps the events of threads that switch, so one thread's exit could end the probe for
 * all. Since Linux 6.12 an inherited event that asks for counts forbids the swap. Before, only an
 * event of no thread holds the probe: in each process that maps the file, though it records
 * nothing.
 */
static bool hold_probes(Uprobes *uprobes, const Channel *channel, uint64_t tracepoint, pid_t task)
{
    int fd = open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                 .config = PERF_COUNT_SW_DUMMY,
                                                 .sample_type = PERF_SAMPLE_READ,
                                                 .inherit = 1},
                        task, -1);
    if (fd < 0 && (errno == ESRCH || uprobes->held == tracepoint))
        return true;
    if (fd < 0) {
        uprobes->held = tracepoint;
        fd =
            open_event((struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = tracepoint},
                       -1, sched_getcpu());
    }
    return fd >= 0 ? send_and_close(channel, &(Reply){.type = REPLY_LINK}, fd)
                   : channel_give_up(channel, STAGE_EVENTS, "the kernel does not set the probe");
}

bool uprobes_follow(Uprobes *uprobes, const Channel *channel, uint32_t group, pid_t tid)
{
    char name[64], format[REPLY_TEXT_SIZE];
    snprintf(name, sizeof name, "%s/g%" PRIu32, uprobes->system, group);
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT,
        .config = tracefs_read_format(uprobes->tracefs, name, format, sizeof format),
        .sample_period = 1,
        .inherit = 1,
        .enable_on_exec = tid <= 0};
    pid_t task = tid > 0 ? tid : channel->recorder;
    if (!hold_probes(uprobes, channel, attributes.config, task))
        return false;
    for (int cpu = 0; cpu < uprobes->cpu_count; cpu++) {
        if (!uprobes->buffers[cpu])
            continue;
        int fd = open_event(attributes, task, cpu);
        if (fd < 0 && errno == ESRCH)
            return true; /* The thread has ended. */
        if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, uprobes->buffers[cpu]) < 0)
            return channel_give_up(channel, STAGE_EVENTS, "the kernel does not set the probe");
        if (!send_and_close(channel, &(Reply){.type = REPLY_LINK}, fd))
            return false;
    }
    return true;
}
