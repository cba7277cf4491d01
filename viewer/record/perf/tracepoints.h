/* Reads the fields of raw tracepoint samples. Their layouts differ between kernels. */
#pragma once

#include "perf-buffer.h"

typedef enum {
    RAW_PREV_COMM,
    RAW_PREV_PID,
    RAW_PREV_PRIO,
    RAW_PREV_STATE,
    RAW_NEXT_COMM,
    RAW_NEXT_PID,
    RAW_NEXT_PRIO,
    RAW_COMM,
    RAW_PID,
    RAW_PRIO,
    RAW_TARGET_CPU,
    RAW_OLD_PID,
    RAW_COMMON_PID,
    RAW_DEV,
    RAW_SECTOR,
    RAW_NR_SECTOR,
    RAW_RWBS,
    RAW_ID,
    RAW_ARGUMENTS,
    RAW_FIELDS
} RawField;

typedef struct {
    guint16 offset, size; /* size 0: this tracepoint has no such field */
    gboolean is_signed, is_dynamic;
} RawLayout;

typedef struct {
    RawLayout fields[SOURCES][RAW_FIELDS];
} Tracepoints;

/* Learns a source's layout from its tracefs format. */
gboolean tracepoints_learn(Tracepoints *tracepoints, SourceId source, const char *format,
                           GError **error);

/* A field that the kernel lacks reads as 0 or "". */
gint64 tracepoints_number(const Tracepoints *tracepoints, const Record *sample, RawField field);
const char *tracepoints_text(const Tracepoints *tracepoints, const Record *sample, RawField field);

gboolean tracepoints_has(const Tracepoints *tracepoints, SourceId source, RawField field);

/* Of a system call. */
guint64 tracepoints_argument(const Tracepoints *tracepoints, const Record *sample, int index);
