/* LTTng's use of /dev/shm: room for its buffers, and the files that it leaves there. */
#pragma once

#include <glib.h>

#define SHARED_MEMORY "/dev/shm"

/* For the declarations of all events, which LTTng keeps as a text beside the buffers. */
enum { METADATA_ROOM = 128 << 10 };

typedef struct {
    guint64 sub_buffer_size, sub_buffers;
    guint64 file_size; /* at most */
} BufferShape;

/* How a buffer of `size`, a power of two, is divided. LTTng takes no sub-buffer below a page. */
BufferShape buffer_shape(guint64 size, guint64 page_size);

/* The least size on each CPU of a buffer that overwrites. */
guint64 shared_memory_least_ring(void);

/* `size`, halved until such buffers fit in what is free now. 0 if none do. */
guint64 shared_memory_fit_buffer_size(guint64 size);

/* The size on each CPU: `wanted` rounded up to a power of two, or for 0 a default that fits. */
gboolean shared_memory_choose_buffer_size(guint64 wanted, guint64 *size, GError **error);

/* The size on each CPU of a ring that may take `total` in all: a power of two. */
gboolean shared_memory_divide_ring(guint64 total, guint64 *size, GError **error);

/* Programs and daemons find each other through the files lttng-ust-wait-*. Neither removes them. */
typedef struct {
    GPtrArray *before;
    int held[2];
} WaitFiles;

/* Creates the two that a program needs. Otherwise LTTng would fork the program to create them. */
void wait_files_prepare(WaitFiles *files);

/* Removes those that have appeared since wait_files_prepare() and that no process uses. */
void wait_files_tidy(WaitFiles *files);

/*
 * Tells this user's programs to look for their daemon. All of a user's daemons share one wait file,
 * so any that exits sends to sleep the programs that were about to find another.
 */
void wait_files_wake_programs(void);
