/* Other providers' LTTng-UST events, such as tracef's or a program's own, as messages. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "event.h"

typedef struct UserEvents UserEvents;

/* For one event class. NULL for those that are LTTng's own bookkeeping. */
UserEvents *user_events_new(const bt_event_class *class);
void user_events_free(UserEvents *events);

/* The ids are 0 if the session added no context. The texts last until the next call. */
void user_events_decode(UserEvents *events, const bt_event *source, MarkerEvent *marker);
