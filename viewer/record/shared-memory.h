/* LTTng's use of /dev/shm: room for its buffers, and the files that it leaves there. */
#pragma once

#include <glib.h>

#define SHARED_MEMORY "/dev/shm"

/* The size of a buffer on each CPU: `wanted` rounded up to a power of two, or for 0 a default that
 * fits. */
gboolean shared_memory_choose_buffer_size(guint64 wanted, guint64 *size, GError **error);

/* The size on each CPU of a ring that may take `total` in all: a power of two, from 128K on. */
gboolean shared_memory_divide_ring(guint64 total, guint64 *size, GError **error);

/* Programs and daemons find each other through files named lttng-ust-wait-*, and never remove them.
 */
typedef struct {
    GPtrArray *before;
    int held[2];
} WaitFiles;

/* Creates the two that a program needs. Where they are missing, LTTng forks the program to do it.
 */
void wait_files_prepare(WaitFiles *files);

/* Removes those that have appeared since wait_files_prepare() and that no process uses. */
void wait_files_tidy(WaitFiles *files);

/*
 * Tells this user's programs to look for their daemon. All of a user's daemons share one wait file,
 * so any that exits sends to sleep the programs that were about to find another.
 */
void wait_files_wake_programs(void);
