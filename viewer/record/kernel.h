/* Capture level "full": the kernel's events, from perf rings to kernel/. */
#pragma once

#include "ctf-writer.h"
#include "helper.h"

typedef struct Kernel Kernel;

/* Gives CV_ERROR_REFUSED if the helper lacks the privileges. It borrows `writer`. */
Kernel *kernel_open(Helper *helper, CtfWriter *writer, gsize buffer_size, GError **error);
void kernel_free(Kernel *kernel);

/* Appends a struct pollfd for each ring. One is readable when its ring is filling. */
void kernel_add_poll_fds(const Kernel *kernel, GArray *fds);

/* Each returns a time, and all events between the two are captured or counted as lost. */
gint64 kernel_start(Kernel *kernel);
gint64 kernel_stop(Kernel *kernel);

void kernel_drain(Kernel *kernel);
guint64 kernel_lost_events(const Kernel *kernel);
