/* An opened recording, or a trace from another tool. */
#pragma once

#include "viewer/format/manifest.h"
#include "viewer/format/provider-file.h"
#include "viewer/timeline/load.h"

typedef struct {
    char *path;           /* as it was given */
    char *directory;      /* that has its files: `path`, or one in `scratch` */
    char *scratch;        /* holds what was unpacked, or a ring's copy, and goes with it; or NULL */
    Manifest *manifest;   /* NULL for another tool's trace */
    Providers *providers; /* the file that it was recorded with, or NULL */
    Timeline *timeline;
    gboolean is_ours;    /* cvviz recorded it, even if its manifest has gone */
    GPtrArray *warnings; /* all that is known to be missing from it */
} Recording;

/* `path` is a directory or an archive; or NULL, for the newest cvviz-PROGRAM-N in the current
 * directory. */
Recording *recording_open(const char *path, const LoadOptions *options, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* The newest one's name, which the caller frees. */
char *recording_find_newest(GError **error);

/* Whether its recorder still writes to it, and whether as a ring. */
gboolean recording_is_running(const char *path, gboolean *is_ring);

/* NULL unless `path` is a folder that holds recordings. The caller frees it. */
char *recording_first_in_folder(const char *path);

const char *recording_capture(const Recording *recording);

/* The cores that the program was allowed to use. */
int recording_cores(const Recording *recording);

/* All that were online. */
int recording_machine_cores(const Recording *recording);

/* Lost stacks are not among them: they cost detail, and no state or marker. */
guint64 recording_lost_events(const Recording *recording);

/* As it could be typed in a shell. The caller frees it. NULL if not known. */
char *recording_command(const Recording *recording);

/* Adds a sentence for each section of `providers` that matches no provider of the recording. */
void recording_warn_of_unmatched(const Recording *recording, const Providers *providers,
                                 GPtrArray *warnings);

/* The section of `providers` for a provider, which a name from the recording's own file matches
 * too. */
const struct cv_rule *recording_match(const Recording *recording, const Providers *providers,
                                      Provider provider);
