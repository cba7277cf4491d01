/*
 * A capture source is one way of learning what the threads do. capture.c has the table of them and
 * calls the chosen one through these operations, in the order in which they are listed here. Any
 * operation may be NULL.
 */
#pragma once

#include "level.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/procfs/nested-threads.h"
#include "viewer/record/procfs/restricted.h"
#include "viewer/record/program/commands.h"
#include "viewer/record/spans/probes.h"
#include "viewer/record/stacks/catalog.h"

typedef struct {
    Level level;
    gboolean is_for_machine; /* every process is to be recorded */
    gboolean is_privileged;  /* the helper runs as root */
    const char *source;      /* the name of the one to use, or NULL for the best */
    gsize buffer_size;       /* 0 for the default */
    gsize stack_size, deepest_stack;
    guint readers; /* threads that empty the buffers; 0 for the default */
    int frequency;
    guint running_threads;      /* of a program that is attached to */
    const ProbeRequest *probes; /* until capture_open() returns; NULL for none */
} LevelRequest;

/* What the capture lends its source, from attach() until free(). */
typedef struct {
    LevelRequest request;
    const Program *program;
    Helper *helper; /* after attach(), NULL unless it may see more of the program than we do */
    CtfWriter *writer;
    CtfStream *symbols;
    Restricted *restricted;

    /* These are set before start(). */
    gint64 start;
    Catalog *catalog;
    ThreadTable *thread_table;
    NestedThreads *nested;
    Commands *commands;
} SourceContext;

/* The message of a refusal that a higher limit on locked memory would mend. */
#define SOURCE_LACKS_LOCKED_MEMORY "the kernel's buffers need a higher ulimit -l"

typedef struct {
    Level level;
    const char *name;       /* as --source and the manifest have it; NULL if the level says all */
    gboolean needs_proc;    /* /proc must be that of our PID namespace */
    gboolean sees_threads;  /* the capture adds state dumps and lock owners to its events */
    gboolean takes_samples; /* of execution, at the request's frequency */
    gboolean estimates_states; /* it has no switches, so the thread table counts blocks for it */
    int files_per_thread;      /* descriptors for each running thread on each CPU */

    /*
     * Returns the source, which the other operations get. It must leave no trace if it fails, since
     * the next row is tried then. CV_ERROR_REFUSED says that this machine or user cannot have it.
     */
    void *(*open)(Helper *helper, const LevelRequest *request, GError **error);

    /* Directs it at the program, which is running or about to be launched. A failure is final. */
    gboolean (*attach)(void *source, const SourceContext *context, GPtrArray *warnings,
                       GError **error);

    /* The recording's start is taken between these two. All after it is captured or counted lost.
     */
    void (*enable)(void *source);
    void (*start)(void *source);

    /* Appends a struct pollfd for each descriptor that is readable when drain() is due early. */
    void (*add_poll_fds)(const void *source, GArray *fds);

    /*
     * A source with this has /proc polled for it. It is called after each round, which covers the
     * time from `from` to `to`. For a state dump it must write every thread, and not only changes.
     */
    void (*after_poll)(void *source, gint64 from, gint64 to, gboolean is_dump);

    /*
     * A source has both of these or neither. The first writes the buffered events up to `until`,
     * and returns TRUE if it stopped early. The second is the time up to which all is written.
     */
    gboolean (*drain)(void *source, gint64 until);
    gint64 (*drained)(const void *source);

    /* For a ring's new chunk: forgets what it has defined. New definitions are dated `stamp`. */
    void (*renew)(void *source, gint64 stamp);

    /* Writes what belongs at the end of the recording or of a snapshot, while it still runs. */
    void (*write_ending)(const void *source, CtfStream *stream);

    /* Stops capturing, and writes all that is left up to `end`. */
    void (*stop)(void *source, gint64 end);
    void (*add_final_warnings)(const void *source, GPtrArray *warnings);

    /* Releases the kernel's resources. It may sleep, so it runs on a thread of its own. */
    void (*close)(void *source);

    guint64 (*lost)(const void *source, BufferKind kind);
    void (*free)(void *source);
} SourceOps;

extern const SourceOps source_bpf, source_perf_full, source_perf_process, source_procfs;
