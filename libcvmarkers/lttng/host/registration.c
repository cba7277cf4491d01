/* SPDX-License-Identifier: MIT */
/*
 * A stalled daemon costs each process LTTng's whole timeout, 3 s unless it is set. Once one process
 * has paid that, those forked from the same program give a silent daemon only a moment.
 *
 * A busy daemon is not a stalled one. It sets up one process at a time, so the last of a thousand
 * waits far longer than the timeout. Under cvviz record, a wait goes on while the queue moves.
 */
#include "registration.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libcvmarkers/lttng/registry.h"
#include "listeners.h"

#define SECOND_NS INT64_C(1000000000)
#define MOMENT_NS (SECOND_NS / 20)

enum { RENEWAL_TRIES = 100, RENEWAL_PAUSE_US = 5000 };
enum { CONNECTIONS = 2 }; /* for commands and for notifications */

/* What became of this process's attempt. LTTng's threads write most of it. */
static atomic_bool has_answer, has_buffer, has_timed_out, has_lost_descriptor;
static atomic_bool is_queued;
static atomic_uint connections;

/* Of the last connect() to the recorder's daemon: 0, an errno, or NOT_TRIED. */
enum { NOT_TRIED = -1 };
static atomic_int connect_error = NOT_TRIED;

/* In memory that stays shared across fork(). The first call comes before any. */
static atomic_bool *stall_flag(void)
{
    static atomic_bool *flag, unshared;
    if (!flag)
        flag = mmap(NULL, sizeof *flag, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return flag == MAP_FAILED ? &unshared : flag;
}

void cv_registration_begin(void)
{
    cv_registry_open();
    if (!is_queued)
        cv_registry_count_waiting(1);
    is_queued = true;
    has_answer = has_buffer = has_timed_out = has_lost_descriptor = false;
    connections = 0;
    connect_error = NOT_TRIED;
}

/* The kernel cuts off the descriptors for which the process has no room. */
void cv_registration_note_answer(const struct msghdr *message)
{
    has_answer = true;
    if (message->msg_flags & MSG_CTRUNC)
        has_lost_descriptor = true;
}

void cv_registration_note_buffer(void)
{
    has_buffer = true;
}

unsigned cv_registration_pause(unsigned seconds)
{
    (void)seconds;
    nanosleep(&(struct timespec){.tv_nsec = SECOND_NS / 4}, NULL);
    return 0;
}

/* EAGAIN says that the daemon's backlog was full for all of LTTng's timeout. */
static int connect_patiently(int fd, const struct sockaddr *address, socklen_t size)
{
    uint32_t seen = 0;
    cv_registry_has_progressed(&seen);
    int result;
    do
        result = connect(fd, address, size);
    while (result < 0 && errno == EAGAIN && cv_registry_has_progressed(&seen));
    return result;
}

int cv_registration_connect(int fd, const struct sockaddr *address, socklen_t size)
{
    struct sockaddr_un link;
    if (!cv_registry_find_socket((const struct sockaddr_un *)address, &link))
        return connect(fd, address, size);
    int result = connect_patiently(fd, (const struct sockaddr *)&link, sizeof link);
    connect_error = result < 0 ? errno : 0;
    /* A process whose registration fails connects again and again, which is no progress. */
    if (result == 0 && connections++ < CONNECTIONS)
        cv_registry_note_progress();
    return result;
}

static int64_t nanoseconds_of(const struct timespec *time)
{
    return time->tv_sec * SECOND_NS + time->tv_nsec;
}

static int64_t read_wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds_of(&now);
}

static int wait_for(sem_t *done, int64_t duration)
{
    int64_t end = read_wall_clock() + duration;
    return sem_timedwait(done, &(struct timespec){end / SECOND_NS, end % SECOND_NS});
}

int cv_registration_wait(sem_t *done, const struct timespec *deadline)
{
    atomic_bool *is_stalled = stall_flag();
    int64_t timeout = nanoseconds_of(deadline) - read_wall_clock();
    uint32_t seen = 0;
    cv_registry_has_progressed(&seen);

    bool is_brief = *is_stalled;
    int result = is_brief ? wait_for(done, MOMENT_NS) : -1;
    if (result < 0 && (!is_brief || has_answer))
        result = sem_timedwait(done, deadline);
    while (result < 0 && errno == ETIMEDOUT && cv_registry_has_progressed(&seen))
        result = wait_for(done, timeout > MOMENT_NS ? timeout : MOMENT_NS);
    if (result == 0 || errno == ETIMEDOUT)
        *is_stalled = has_timed_out = result < 0;
    if (result == 0 && has_answer)
        cv_registry_note_progress();
    if (result == 0)
        cv_listeners_settle();
    return result;
}

/* LTTng gives up silently when it cannot open its two sockets. */
static bool lacks_descriptors(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return true;
    close(ends[0]);
    close(ends[1]);
    return has_lost_descriptor;
}

static enum cv_absence explain_absence(void)
{
    int error = connect_error;
    if (!cv_registry_has_home())
        return CV_ABSENCE_ENVIRONMENT;
    if (lacks_descriptors())
        return CV_ABSENCE_DESCRIPTORS;
    if (has_timed_out || error == EAGAIN)
        return CV_ABSENCE_TIMEOUT;
    if (error == 0)
        return has_answer ? CV_ABSENCE_BUFFERS : CV_ABSENCE_REFUSED;
    return error == EACCES || getuid() != geteuid() ? CV_ABSENCE_USER : CV_ABSENCE_UNREACHABLE;
}

bool cv_registration_is_dispensable(void)
{
    return cv_registry_is_taken() && connect_error == 0 && cv_tracepoints_are_on() &&
           (!cv_registry_has_room() || getuid() != geteuid() || lacks_descriptors());
}

void cv_registration_end(void)
{
    cv_registry_open();
    if (atomic_exchange(&is_queued, false))
        cv_registry_count_waiting(-1);
    if (!cv_registry_is_taken())
        return;
    /* When the recorder replaces its session, the tracepoints are off for a moment. */
    for (int tries = 0; tries < RENEWAL_TRIES && !cv_tracepoints_are_on() && has_buffer &&
                        !has_lost_descriptor && !has_timed_out;
         tries++)
        usleep(RENEWAL_PAUSE_US);
    /* Another daemon's session may be what has switched them on. */
    if (!cv_tracepoints_are_on() || connect_error > 0 || !cv_registry_has_home() ||
        getuid() != geteuid())
        cv_registry_report(explain_absence());
}
