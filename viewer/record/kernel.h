/* Capture level "full": the kernel's events, from perf rings to kernel/. */
#pragma once

#include "ctf-writer.h"
#include "helper.h"

typedef struct Kernel Kernel;

typedef struct {
    gsize buffer_size, stack_size;
    int frequency;
} KernelOptions;

/* Gives CV_ERROR_REFUSED if the helper lacks the privileges. It borrows `writer`. */
Kernel *kernel_open(Helper *helper, CtfWriter *writer, const KernelOptions *options,
                    GError **error);
void kernel_free(Kernel *kernel);

/* A sentence on what this machine keeps us from capturing, or NULL. */
const char *kernel_shortfall(const Kernel *kernel);

/* Appends a struct pollfd for each ring. One is readable when its ring is filling. */
void kernel_add_poll_fds(const Kernel *kernel, GArray *fds);

/* Each returns a time, and all events between the two are captured or counted as lost. */
gint64 kernel_start(Kernel *kernel);
gint64 kernel_stop(Kernel *kernel);

/* Returns TRUE if stacks are left, for which it should be called again at once. */
gboolean kernel_drain(Kernel *kernel);

/* After the stop: closes the events, and writes the names of what the stacks hold. */
void kernel_finish(Kernel *kernel, char *const *symbol_path, GPtrArray *warnings);

guint64 kernel_lost(const Kernel *kernel, RingKind kind);
