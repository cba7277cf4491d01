/* One process's JIT code, and the files in which it names that code. */
#pragma once

#include "map-files.h"
#include "runtime-setup.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/privileged/task-files.h"

/* It is reference-counted, since a forked child runs its parent's code. */
typedef struct JitProcess {
    gint32 pid;
    Runtime runtime;
    CodeTable *code;
    struct JitProcess *parent; /* until it calls exec; or NULL */
    gint64 since;              /* it began after this; a map that is older is another process's */
    gint64 read_at;            /* when its files were last read */

    gboolean is_identified;
    TaskIdentity identity;
    int directory; /* its /tmp if that is not ours, held since Java writes at its exit; or -1 */
    MapFile map, dump;
    gboolean owes_map; /* the file is ours to remove */
} JitProcess;

JitProcess *jit_process_new(gint32 pid, gint64 since);
JitProcess *jit_process_ref(JitProcess *process);
void jit_process_unref(JitProcess *process);

/* Learns its user and its /tmp, which is possible only while it lives. */
void jit_process_identify(JitProcess *process);

/* The process maps this file to announce it. */
void jit_process_open_dump(JitProcess *process, Helper *helper, const char *path, guint64 from,
                           guint64 to);

/* Reads what the files have gained. `helper` may be NULL. */
void jit_process_read(JitProcess *process, Helper *helper);

/* Closes the files, and removes the map if it is owed. */
void jit_process_close(JitProcess *process);
