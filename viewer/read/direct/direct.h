/*
 * read/direct: decodes our recorder's and LTTng-UST's traces from mapped files, without
 * babeltrace2.
 *
 * layout.c compiles a trace's metadata into the offsets of the fields that we need, and refuses a
 * layout that it does not know. stream-file.c checks a file's packets. A cursor reads one stream,
 * and a heap merges the cursors, at O(log streams) an event. read-ahead.c runs all this on another
 * core.
 *
 * - An undamaged trace gives the same events as babeltrace2 does, in the same order, ties included.
 * - A damaged trace gives all that can be trusted, and each part that is left out becomes a loss.
 */
#pragma once

#include "viewer/read/event.h"
#include "viewer/read/files/trace-files.h"

typedef struct DirectReader DirectReader;

/* A trace that it cannot decode gives CV_ERROR_REFUSED, with the cause. */
DirectReader *direct_reader_open(const char *recording, GError **error);

/* The same, for definitions and for the packets from the bookmarks on. A few earlier events come
 * too. */
DirectReader *direct_reader_resume(const char *recording, Bookmarks *bookmarks, GError **error);
void direct_reader_free(DirectReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DirectReader, direct_reader_free)

enum { EVENT_BLOCK_SIZE = 1024 };

typedef struct {
    gsize count, text_size;
    Event events[EVENT_BLOCK_SIZE];
    char texts[EVENT_BLOCK_SIZE * 40]; /* the events' other texts last as long as the reader */
} EventBlock;

/* Fills `block` with the next events. Returns FALSE if none is left. */
gboolean direct_reader_fill(DirectReader *reader, EventBlock *block);

/* Call it after the last block. Returns a warning for each part that was left out. */
GPtrArray *direct_reader_list_warnings(const DirectReader *reader);
