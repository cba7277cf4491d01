"""The ways in which tests/programs/waits.c waits, and how a test reads them."""
from product import STATES, rows

WAITS = [state for state in STATES if state not in ("execution", "preemption", "unknown")]

# The thread, its state, its API, the start of its object's name, and what ends its waits.
WAYS = [
    ("mutex", "synchronization", "pthread_mutex_lock", "the_mutex", "thread"),
    ("rwlock", "synchronization", "pthread_rwlock_wrlock", "the_rwlock", "thread"),
    ("condition", "synchronization", "pthread_cond_wait", "the_condition", "thread"),
    ("semaphore", "synchronization", "sem_wait", "the_semaphore", "thread"),
    ("barrier", "synchronization", "pthread_barrier_wait", "the_barrier", "thread"),
    ("join", "synchronization", "pthread_join", "thread ", "thread"),
    ("flock", "synchronization", "flock", "/", "thread"),
    ("waitpid", "synchronization", "waitpid", "process ", "thread"),
    ("pipe", "io", "read", "pipe:", "thread"),
    ("socket", "io", "recv", "socket:", "thread"),
    ("poll", "io", "poll", "pipe:", "thread"),
    ("epoll", "io", "epoll_wait", "anon_inode:[eventpoll]", "thread"),
    ("direct", "io", "pread", "/", None),
    ("fsync", "io", "fsync", "/", None),
    ("nanosleep", "sleep", "nanosleep", None, "timer"),
    ("yield", "sleep", "sched_yield", None, "yielded"),
    ("fault", "memory", "page fault", None, None),
]


def waits_of(directory, *flags):
    return [row for row in rows("segments", directory, *flags) if row["state"] in WAITS]


def share(segments, condition):
    """Of the time, that for which the condition holds."""
    return (sum(row["duration_ns"] for row in segments if condition(row))
            / sum(row["duration_ns"] for row in segments))
