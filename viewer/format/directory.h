/* The files of a recording (docs/reference/recording-format.md), and walks over such a tree. */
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

/* Removes a tree. It follows no symbolic link. */
void directory_remove(const char *path);
