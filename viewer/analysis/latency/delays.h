/* What some spans spent their time on, summed by cause. */
#pragma once

#include "follow.h"
#include "viewer/analysis/tables/tally.h"

typedef enum {
    DELAY_EXECUTION,
    DELAY_LOCK,
    DELAY_FILE,
    DELAY_INPUT,
    DELAY_PREEMPTION,
    DELAY_PAGING,
    DELAY_SLEEP,
    DELAY_WAIT, /* for a thread that is not known */
    DELAY_COLLECTOR,
    DELAY_STOPPED,
    DELAY_TRACER,
    DELAY_UNKNOWN,
    DELAY_KINDS
} DelayKind;

/* What keeps a runnable thread from a core. */
typedef enum { RIVAL_UNSEEN, RIVAL_PROCESS, RIVAL_OWN, RIVAL_QUOTA, RIVAL_NONE } RivalKind;

typedef struct {
    guint32 kind, is_queued;
    /* A function and its module; a RivalKind and a process's name; or a call's frame and object. */
    guint32 subject, detail;
} DelayKey;

/* The parts of a key in `places`. */
enum { PLACE_THREAD, PLACE_STACK, PLACE_SITE };

typedef struct Delays Delays;

typedef struct {
    DelayKey key;
    gint64 waited, samples; /* each counts once for every span that it delayed */
    gint64 length;          /* the thread time, counted once */
    Interval time;
    guint32 lock;
    Tally *places;  /* where the work was meanwhile */
    Tally *threads; /* by reference: the lock's holders, or those that had the core */
    Delays *behind; /* what those did, or NULL */
    const Marker *example, *last;
    gint64 most, latest; /* the time of those two */
    Stretch longest;
} Delay;

/* What all sums over one selection share. */
typedef struct {
    const Selection *selection;
    const Timeline *timeline;
    HandOvers *hand_overs;
    GHashTable *callers;   /* by function: its one caller, or a mark for several */
    GHashTable *by_sample; /* by stack: the DelayKey */
} DelayContext;

DelayContext *delay_context_new(const Selection *selection);
void delay_context_free(DelayContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DelayContext, delay_context_free)

/*
 * The frame that names a stack's work: its place, or past a helper with many callers, the caller.
 */
const Frame *delay_context_name(const DelayContext *context, guint32 stack);

struct Delays {
    GPtrArray *list;
    GHashTable *by_key;
    gint64 spans, total, inferred;
    gint64 work;                     /* how many stretches and samples were added */
    gint64 execution[2], samples[2]; /* by is_queued. The samples share out the execution. */
};

Delays *delays_sum(const DelayContext *context, const Marker *const *spans, gsize count);
void delays_free(Delays *delays);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delays, delays_free)

/* Its waits, and its samples' share of the execution. */
double delay_total(const Delays *delays, const Delay *delay);

/* NULL if there is none. */
const Delay *delays_find_heaviest(const Delays *delays);

/* The key of the largest entry, or zeros. For `places`, one with a stack goes first. */
TallyKey delay_find_place(const Delay *delay);

/* The holder or rival that had most of it, or else the thread that had the work. May be NULL. */
const Thread *delay_find_thread(const Timeline *timeline, const Delay *delay, gboolean *is_sole);

/* How much of a runnable thread's time in `stretch` other processes had its core. */
gint64 delay_by_rivals(const Timeline *timeline, const Stretch *stretch);
