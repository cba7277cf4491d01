/* Makes the eBPF programs' records look like the samples of the perf events that they stand for. */
#pragma once

#include "tracepoints.h"

/* `record` has what perf's own header says. */
void bpf_record_decode(Record *record, const TracedHead *head);

void bpf_records_describe(Tracepoints *tracepoints);

/* As /proc/PID/fd would have it, or NULL for a path that is too long. The caller frees it. */
char *bpf_record_name_file(const TracedFile *file);
