/* Turns babeltrace2's messages into Events. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "viewer/read/call-stacks.h"
#include "viewer/read/files/coverage.h"

typedef struct MessageReader MessageReader;

/* Each call stack that it reads refers to `symbols`. It tells `coverage`, which may be NULL, what
 * the events show. */
MessageReader *message_reader_new(SymbolFiles *symbols, Coverage *coverage);
void message_reader_free(MessageReader *reader);

/* Returns FALSE for a message that we have no use for. The event borrows from the message. */
gboolean message_reader_decode(MessageReader *reader, const bt_message *message, Event *event);

/*
 * Call it after the last message. Returns a warning about the events that were left out, or NULL.
 */
char *message_reader_describe_unread(const MessageReader *reader);
