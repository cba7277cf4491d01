/* What a recording says about itself, beside its traces. */
#pragma once

#include <glib.h>

enum { MANIFEST_VERSION = 2 };

#define CAPTURE_IMPORTED "imported"

typedef struct {
    char *name; /* below the recording */
    guint64 size;
} ManifestFile;

typedef struct {
    GStrv command;
    char *started; /* ISO 8601 */
    char *capture;
    const char *source;  /* at level full: "bpf" or "perf". Interned; NULL if it was not noted. */
    guint64 buffer_size; /* of each buffer on each CPU */
    int cores;           /* online */
    char *affinity;      /* the CPUs that the program was allowed, as "0-3,8" */
    int affinity_count;
    double cpu_quota;     /* the cgroup's limit in cores; 0 for none */
    char *online;         /* the CPUs that were, as `affinity`; NULL if it was not noted */
    char *siblings;       /* the groups of CPUs that share a physical core, as "0,4 1,5" */
    int frequency;        /* of execution samples */
    guint64 ring_size;    /* 0 unless it is the last window of a longer recording */
    const char *snapshot; /* what asked for it, if it is one: "request" or "alert". Interned. */
    gboolean batch;
    gboolean finished;
    gint64 duration;     /* once finished, for a list of recordings; otherwise 0 */
    int exit_status;     /* once finished; -1 if the program outlived the recording */
    char *failure;       /* why the recorder could write no more, as a sentence; or NULL */
    char *probes;        /* a sentence on the USDT probes that it could have used; or NULL */
    GPtrArray *warnings; /* what the recorder knows to be missing */
    GArray *files;       /* of ManifestFile, as loaded: what the recorder left, if it finished */
} Manifest;

Manifest *manifest_new(void);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

/* Replaces the file in one step. A finished recording's other files must be complete. */
gboolean manifest_save(const Manifest *manifest, const char *directory, GError **error);

/* Sets room aside for the next save, which then succeeds on a full disk too. */
void manifest_reserve(const char *directory);

/* The ISO 8601 form of a time by CLOCK_MONOTONIC, for `started`. The caller frees it. */
char *manifest_format_time(gint64 ns);

gboolean manifest_exists(const char *directory);

/* A newer version gives CV_ERROR_REFUSED, and a cut or damaged file CV_ERROR_FAILED. */
Manifest *manifest_load(const char *directory, GError **error);

/* The sentence for `count` lost events, with a buffer size to try. */
char *manifest_describe_loss(const Manifest *manifest, guint64 count, const char *what);
