/* Turns babeltrace2's messages into Events. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "call-stacks.h"

typedef struct MessageReader MessageReader;

/* Each call stack that it reads refers to `symbols`. */
MessageReader *message_reader_new(SymbolFiles *symbols);
void message_reader_free(MessageReader *reader);

/* Returns FALSE for a message that says nothing to us. The event borrows from the message. */
gboolean message_reader_decode(MessageReader *reader, const bt_message *message, Event *event);
