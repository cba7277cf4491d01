/*
 * format: what all stages of cvviz share. It depends on none of them.
 *
 * - A recording (docs/reference/recording-format.md): its files, declared here with the walks over
 *   them; its manifest; the events of its kernel trace; and TSDL, the language of CTF metadata.
 * - What the recorder and the reader must both know of the kernel and glibc: stops, futex words and
 *   the system calls that take descriptors.
 * - Provider files, and Visual Studio's settings files.
 * - Errors, units, name patterns and a heap.
 *
 * Recordings of format 1 must always open: an event or a field may be added, and none changes or
 * goes.
 */
#pragma once

#include <glib.h>

#define RECORDING_MANIFEST "manifest.ini"
#define RECORDING_NEXT_MANIFEST ".manifest.ini.next"
#define RECORDING_PROVIDERS "providers.ini"
#define RECORDING_LOG "output.log"
#define RECORDING_KERNEL "kernel"
#define RECORDING_MARKERS "markers"
#define RECORDING_NAME_PREFIX "cvviz-"

/* The file that makes a directory a CTF trace. */
#define TRACE_METADATA "metadata"

/* The sorted paths of the entries of `path`; none if it cannot be read. */
GPtrArray *directory_list(const char *path);

/* The sorted paths of the CTF traces in and below `path`. */
GPtrArray *directory_find_traces(const char *path);

/* The bytes of the files in and below `path`. It follows no symbolic link. */
guint64 directory_size(const char *path);

/* For a new file in a recording: as private as the trace beside it. The umask comes on top. */
int directory_file_mode(const char *recording);

/* What follows the last slash. */
const char *path_last_part(const char *path);

/* Marks a recording as running, until the descriptor is closed or the process ends. Gives -1 if it
 * cannot. */
int directory_mark_running(const char *recording);
gboolean directory_is_running(const char *recording);

/* Removes a tree. It follows no symbolic link. */
void directory_remove(const char *path);
