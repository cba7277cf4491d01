/* Where each event of the provider "cvmarkers" ends, according to the metadata of its trace. */
#pragma once

#include <glib.h>

typedef struct EventSizes EventSizes;

/*
 * NULL unless it can measure all that the text declares: LTTng's large header, no context, no
 * padding, and in each event a pid, a tid and then numbers, strings, arrays and sequences.
 */
EventSizes *event_sizes_parse(const char *metadata);
void event_sizes_free(EventSizes *sizes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventSizes, event_sizes_free)

/* The size of the fields. 0 if there is no such event, or if they do not end within `room`. */
gsize event_sizes_measure(const EventSizes *sizes, guint32 stream, guint32 id, const guint8 *fields,
                          gsize room);

/* Whether it is a batch, whose first field after the tid is repeated as its last. */
gboolean event_sizes_is_batch(const EventSizes *sizes, guint32 stream, guint32 id);
