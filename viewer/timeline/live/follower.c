#include "follower.h"

#include "checkpoint.h"
#include "viewer/format/error.h"
#include "viewer/read/direct/direct.h"
#include "viewer/timeline/states/gaps.h"

#define MILLISECOND G_GINT64_CONSTANT(1000000)
#define LONGEST_WINDOW (10000 * MILLISECOND)
#define SHORTEST_WINDOW (1000 * MILLISECOND)

/*
 * LTTng writes a packet every 500 ms, and the recorder's stacks come later than its other events.
 */
#define MARKER_DELAY (600 * MILLISECOND)
#define STACK_DELAY (200 * MILLISECOND)

enum { MOST_EVENTS = 1000000 };

struct Follower {
    Checkpoint *checkpoint; /* has the events before `bookmarks.wanted_from` */
    Bookmarks bookmarks;
    gint64 origin; /* the raw time of the recording's start; 0 before its first event */
    gint64 length; /* of the next window */
};

Follower *follower_new(void)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){.checkpoint = checkpoint_new(),
                           .bookmarks.offsets =
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .length = LONGEST_WINDOW};
    return follower;
}

void follower_free(Follower *follower)
{
    if (!follower)
        return;
    checkpoint_free(follower->checkpoint);
    g_hash_table_unref(follower->bookmarks.offsets);
    g_free(follower);
}

/* One reading. */
typedef struct {
    Follower *follower;
    Builder *builder;
    Interval window; /* on the raw clock */
    gboolean has_begun, has_replayed;
    gint64 count; /* of the window's events */
} Pass;

static gboolean is_definition(EventType type)
{
    return type == EVENT_DEVICE || type == EVENT_MODULE || type == EVENT_LOCATION ||
           type == EVENT_SYMBOL || type == EVENT_STACK || type == EVENT_OBJECT ||
           type == EVENT_OBJECT_NAME || type == EVENT_SITE || type == EVENT_PLACE;
}

static void begin(Pass *pass, gint64 time)
{
    Follower *follower = pass->follower;
    follower->origin = follower->origin ? follower->origin : time;
    builder_set_begin(pass->builder, follower->origin,
                      MAX(pass->window.from - follower->origin, 0));
    pass->has_begun = TRUE;
}

static void replay(Pass *pass)
{
    checkpoint_replay(pass->follower->checkpoint, pass->builder, pass->window.from);
    pass->has_replayed = TRUE;
}

static void take(Pass *pass, const Event *event)
{
    Follower *follower = pass->follower;
    if (event->type == EVENT_OWN_NAMESPACE || event->type == EVENT_NESTED_THREAD) {
        builder_add(pass->builder, event);
        return;
    }
    if (!pass->has_begun)
        begin(pass, event->time);
    if (is_definition(event->type) ||
        (event->type == EVENT_LOSS && event->loss.until > pass->window.from)) {
        builder_add(pass->builder, event);
    } else if (event->time >= pass->window.from) {
        if (!pass->has_replayed)
            replay(pass);
        builder_add(pass->builder, event);
        pass->count++;
    }
    if (!is_definition(event->type) && event->time >= follower->bookmarks.wanted_from &&
        event->time < pass->window.from)
        checkpoint_add(follower->checkpoint, event);
}

static void read_window(Pass *pass, DirectReader *reader, const Progress *progress)
{
    g_autofree EventBlock *block = g_new(EventBlock, 1);
    while (!progress->interruption && direct_reader_fill(reader, block))
        for (gsize i = 0; i < block->count; i++) {
            if (block->events[i].time > pass->window.to)
                return;
            take(pass, &block->events[i]);
        }
}

gboolean follower_write_index(Follower *follower, const char *recording, const char *index_path,
                              const Progress *progress, GError **error)
{
    Bookmarks *bookmarks = &follower->bookmarks;
    gint64 now = g_get_monotonic_time() * 1000;
    g_autoptr(DirectReader) reader = direct_reader_resume(recording, bookmarks, error);
    g_autoptr(Builder) builder = reader ? builder_new(index_path, error) : NULL;
    if (!builder)
        return FALSE;
    gint64 end = MIN(now - MARKER_DELAY, bookmarks->written_until - STACK_DELAY);
    Pass pass = {
        .follower = follower, builder, {MAX(end - follower->length, bookmarks->wanted_from), end}};
    read_window(&pass, reader, progress);
    if (progress->interruption)
        return fail(error, "the reading was interrupted");
    bookmarks->wanted_from = pass.window.from;
    if (!pass.has_replayed)
        return fail(error, "the recorder has written nothing yet");
    double length = (double)(end - MAX(pass.window.from, follower->origin));
    follower->length = (gint64)CLAMP(length * MOST_EVENTS / (double)MAX(pass.count, 1),
                                     (double)SHORTEST_WINDOW, (double)LONGEST_WINDOW);
    return builder_finish(builder, "", error);
}
