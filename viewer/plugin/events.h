/* The output of flt.cvmarkers.timeline (docs/reference/plugin.md), as a queue of messages. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "viewer/timeline/merge/merge.h"

typedef struct Events Events;

/* Queues the beginnings of both streams. The clock gets the offset of `model`, if there is one. */
Events *events_new(bt_self_message_iterator *iterator, const bt_clock_class *model,
                   const Merge *merge, GQueue *queue);
void events_free(Events *events);

/* These are stamped with the merge's present time. */
void events_add_segment(Events *events, const Task *task, Interval time, const Segment *segment);
void events_add_marker(Events *events, const Marker *marker, const char *provider);
void events_add_loss(Events *events, const LossEvent *loss);
void events_end(Events *events);

/* Whether a message is the beginning of one of these streams. */
gboolean events_begin_stream(const bt_message *message);
