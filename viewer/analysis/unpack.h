/* Unpacks a recording that came as one file: our own archive, or a tar or zip file of one. */
#pragma once

#include "viewer/timeline/load.h"

/*
 * Writes its files below `directory`, which is empty, and returns the directory there that is the
 * recording. The caller frees that. Nothing but files and directories is made, and none elsewhere.
 */
char *unpack_recording(const char *path, const char *directory, const Progress *progress,
                       GError **error);
