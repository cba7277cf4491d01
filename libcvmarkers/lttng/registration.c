/* SPDX-License-Identifier: MIT */
/*
 * A stalled daemon costs each process LTTng's whole timeout, 3 s unless it is set. Once one process
 * has paid that, those forked from the same program give a silent daemon only a moment.
 */
#include "registration.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "listeners.h"

enum { MOMENT_NS = 50000000, SECOND_NS = 1000000000 };

static atomic_bool has_answer;

/* In memory that stays shared across fork(). The first call comes before any. */
static atomic_bool *stall_flag(void)
{
    static atomic_bool *flag, unshared;
    if (!flag)
        flag = mmap(NULL, sizeof *flag, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return flag == MAP_FAILED ? &unshared : flag;
}

void cv_registration_note_answer(void)
{
    has_answer = true;
}

unsigned cv_registration_pause(unsigned seconds)
{
    (void)seconds;
    nanosleep(&(struct timespec){.tv_nsec = SECOND_NS / 4}, NULL);
    return 0;
}

static int wait_a_moment(sem_t *done)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += MOMENT_NS;
    deadline.tv_sec += deadline.tv_nsec / SECOND_NS;
    deadline.tv_nsec %= SECOND_NS;
    return sem_timedwait(done, &deadline);
}

int cv_registration_wait(sem_t *done, const struct timespec *deadline)
{
    atomic_bool *is_stalled = stall_flag();
    bool is_brief = *is_stalled;
    has_answer = false;
    int result = is_brief ? wait_a_moment(done) : -1;
    if (result < 0 && (!is_brief || has_answer))
        result = sem_timedwait(done, deadline);
    if (result == 0 || errno == ETIMEDOUT)
        *is_stalled = result < 0;
    if (result == 0)
        cv_listeners_settle();
    return result;
}
