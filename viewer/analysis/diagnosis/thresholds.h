/*
 * Every threshold of the diagnosis, with its reason. The ledger needs none to add up: these decide
 * only which account a core's time goes to, and which accounts are worth a finding.
 */
#pragma once

#define MILLISECONDS(count) ((count)*1000000LL)

/* clang-format off */
enum {
    /* What is worth a finding. Core time is the program's width times the time that is judged. */
    FINDING_PERCENT = 10,              /* of core time: less is lost in the spread between runs */
    FINDING_NS = MILLISECONDS(20),     /* a few time slices, which any start-up can lose */
    JUDGED_NS = MILLISECONDS(100),     /* a shorter run is mostly start-up, with 100 samples */
    IMBALANCE_PERCENT = 15,            /* equal shares end a little apart, as cores differ in speed */
    OVERSUBSCRIBED_PERCENT = 75,       /* of all cores, in the queue: nearly two threads a core */
    EFFICIENT_PERCENT = 70,            /* more threads help only if the present ones are this busy */
    SPARE_CORES_PERCENT = 20,          /* a program may leave a few cores to others on purpose */

    /* When the findings get a caveat. */
    UNKNOWN_PERCENT = FINDING_PERCENT, /* of core time: enough to hide a finding */
    STOPPED_PERCENT = FINDING_PERCENT, /* the same */
    HIDDEN_PERCENT = FINDING_PERCENT,  /* of the work, by threads that are not shown: the same */
    QUEUED_PERCENT = 25,               /* of core time: ordinary wake-ups stay below it */

    UNEXPLAINED_PERCENT = 15,          /* of core time: a team's ordinary gaps stay below it */

    /* The program's width. */
    WIDE_PERCENT = 4,                  /* of its busy time: threads overlap briefly by chance */
    TEAM_PERCENT = 1,                  /* the same for workers, which show what was meant */
    TEAM_NS = MILLISECONDS(5),         /* more than the start of a thread takes */

    NARROW_PERCENT = 67,               /* of the width: a phase with more has only gaps */

    /* What a thread's part is. */
    ANSWER_NS = MILLISECONDS(20),      /* work on a message that lasts longer is a phase */
    SETTLED_NS = MILLISECONDS(50),     /* without wakers: a thread alone for less may take turns */
    BACKGROUND_PERCENT = 12,           /* of an even share of the work: a timer or a logger does less */
    WORKER_PERCENT = 20,               /* of its work is parallel: a main thread does serial work too */
    EARLY_PERCENT = 1,                 /* of the wait that follows: with less work, it only passed by */
    STAGE_BUSY_PERCENT = 85,            /* of a slow stage's life: even it waits for its first input */
    STAGE_WAKE_UPS = 8,                /* fewer are a fork and a join, not a stream of items */
    STAGE_WAITED_PERCENT = 30,         /* of its life, neighbours wait: level stages wait less */
    NEIGHBOUR_PERCENT = 3,             /* of its work: a thread that prints the progress does less */

    /* Which code is parallel. */
    TOGETHER_PERIODS = 3,              /* two samples that are closer ran at once */
    TOGETHER_PERCENT = 15,             /* of a path's samples: a straggler's code is mostly alone */
    COMPARED_LEVELS = 5,               /* deeper frames differ by the data, not by the job */
    SHARED_WORK_FACTOR = 4,            /* a peer runs a path at least a quarter as long */

    /* Which code runs on one core at a time, though on several threads. */
    EXCLUSIVE_PERCENT = 70,            /* of the time it runs: hand-overs and rivals take the rest */
    OVERLAP_PERCENT = 5,               /* of its samples: short holds seem to overlap a little */
    BESIDE_PERCENT = 3,                /* of its samples have other work beside them: else a phase */
    RETURNS = 8,                       /* to a process that had it before: else one job after another */

    /* A barrier without a known name: a worker with less to do spins, and the busiest does not. */
    SPINNER_LEAST_WORK_PERCENT = 5,    /* of the busiest's work: with less, it is no team member */
    SPINNER_MOST_WORK_PERCENT = 80,    /* with more, the shares are even */
    SPINNER_SPIN_FACTOR = 4,           /* times the busiest's spinning: at a lock, all spin alike */
    SPINNER_WORK_FACTOR = 2,           /* at an unfair lock, the busiest spins while the other works */

    /* Which objects are locks. */
    LOCK_HAND_OVERS = 6,               /* fewer show no habit */
    WEIGHED_HAND_OVERS = 1000,         /* of each thread: more change nothing, and cost time */
    SEEN_TURNS = 20,                   /* without wakers, it takes more waits to show a habit */
    ONE_CORE_PERCENT = 120,            /* of one core: with more, the waiters also work side by side */
    HOT_LOCK_WAITS = 1000,             /* a second on a core: their system calls are then the cost */
    TURN_TAKING_PERCENT = 50,          /* of the woken's work, the waker works too: less at a lock */
    HELD_PERCENT = 50,                 /* of the waiting, some waiter is away: an idle pool's all wait */
    ONE_WAITER_PERCENT = 90,           /* of that work is one thread's: it is a queue's consumer */
    BARRIER_WEIGHT = 8,                /* the last at a barrier may have a small next share */
    LOCK_CODE_WAITS = 10,              /* a lock with fewer waits does not make its own code slow */
    LONG_WAIT_NS = MILLISECONDS(1),    /* a shorter wait is not behind a holder that idles */

    /* When the recording is a suspect. */
    DISTORTION_PERCENT = 20,           /* of the program's CPU time: it then changes who waits for whom */

    /* What polling /proc can miss. */
    UNPOLLED_NS = MILLISECONDS(10),    /* for each thread that it saw end: a few slow rounds */

    /* Which spans are compared. */
    TAIL_PERCENT = 1,                  /* those from the p99 up */
    FEWEST_SLOW = 5,                   /* with fewer, one accident is the whole tail */
    TYPICAL_PERCENT = 20,              /* around the median: enough to have samples */
    MOST_TYPICAL = 10000,              /* more change nothing, and cost time */
    FEWEST_ALIKE = 3,                  /* of two, neither is the typical one */
    SLOWER_PERCENT = 130,              /* of the typical: caches and clock speeds do less */
    BODY_PERCENT = 90,                 /* the percentile at which a kind's ordinary spread ends */
    OUTLIER_FACTOR = 5,                /* times that: a random spread of work stays below it */
    OWN_PART_PERCENT = 25,             /* of a cause, outside the queue: with less, it is a backlog */
    USUAL_WORK_PERCENT = 10,           /* of the typical spans' samples: the function is their work */

    /* When a tail is worth a finding. */
    FEWEST_FOR_TAIL = 10,              /* fewer spans are phases, not requests */
    TAIL_SLOWER_PERCENT = 200,         /* of the typical: a busy machine alone does less */
    STALL_FACTOR = 3,                  /* the same for one span: in a frame loop, two are dropped */
    TAIL_NS = 200000,                  /* for each slow span: less is a wake-up's ordinary delay */
    TAIL_TOTAL_NS = MILLISECONDS(5),   /* for all of them: less is one time slice */
    SAMPLED_PERCENT = 50,              /* of execution has samples: else it was not the program's */

    /* What never ends. */
    DEADLOCK_NS = MILLISECONDS(20),    /* owners are read in turn, so a younger cycle may be false */
    HANG_NS = MILLISECONDS(200),       /* a program's end and a slow disk pause for less */
    QUIET_PERCENT = 2,                 /* of one core: a runtime's timers take less */
    RETRY_NS = MILLISECONDS(5),        /* a thread that tries its lock again runs for less */

    /* What the evidence says. */
    DOMINANT_PERCENT = 55,             /* a function or a span has most of the cost, past a tie */
    SOLE_CULPRIT_PERCENT = 80,         /* with less, a thread is only "most often" the straggler */
    CONTRAST_POINTS = 15,              /* functions whose shares differ by less tell as much */
    BUILD_COMMANDS = 3,                /* with fewer, a process is named better by its function */
    ASIDE_PERCENT = 10,                /* of the cost: a smaller part gets no sentence */
    EXTENT_TAIL_PERCENT = 5,           /* of the cost, at each end: strays do not widen the range */
    CONVOY_WAITS = 10,                 /* fewer are a coincidence */
    CONVOY_PERCENT = 50,               /* of the time, a thread is in the lock's queue */
    CROWD_MEMBER_PERCENT = 10,         /* of an even share of the queueing: less is a bystander's */
    SMALL_REQUEST_BYTES = 64 << 10,    /* a disk's time for less is mostly that of the request */
    MAJOR_FAULT_PERCENT = 25,          /* of the waits for memory go to a disk: they are for files */

    /* How far searches go, which bounds the cost for each event. */
    YIELD_FRAMES = 3,                  /* the kernel's note, the call and its wrapper */
    OPENMP_FRAMES = 3,                 /* further out, OpenMP's runtime is only the work's caller */
    BARRIER_FRAMES = 4,                /* from a waker's futex call to the barrier's function */
    SPIN_FRAMES = 6,                   /* from a pause to the primitive, through inlined helpers */
    LOCK_FRAMES = 8,                   /* from a futex call to the lock's function */
    GIL_FRAMES = 12,                   /* from a futex call to the interpreter */
    PRIMITIVE_FRAMES = 5,              /* of the program's own, from a wait to its lock's function */
    EXCLUSIVE_FRAMES = 16,             /* further out, a function is a thread's and no stage */
    FOLLOWED_PARENTS = 32,             /* from a process to the script that started it */
    LOOK_AHEAD_SEGMENTS = 64,          /* for a thread's next wait at an object */
    LOOK_BACK_SEGMENTS = 16,           /* for what a waker had waited for */
    FOLLOWED_HELPERS = 8,              /* from a wait into a helper, and into that one's */
    NEARBY_MARKERS = 64,               /* for a span's flow, or the next of its kind */
    HELPER_FRAMES = 3,                 /* from a function with many callers to one that tells */
    TRIED_CAUSES = 8,                  /* a smaller part of a tail is not its main cause */
    FOLLOWED_HOLDERS = 8,              /* along a chain of locks */
};
/* clang-format on */
