/* Questions about the frames of one stack. */
#pragma once

#include "viewer/timeline/timeline.h"

enum { PATH_MOST = 64 };

/* The program's own frames, or if it has none, its libraries' or its language's. The outermost is
 * first. */
typedef struct {
    const Frame *frames[PATH_MOST];
    int count;
} Path;

void path_of(Path *path, const Timeline *timeline, guint32 stack);

/* The innermost frame of that path, or the frame that is all zero. */
const Frame *frames_place(const Timeline *timeline, guint32 stack);

/* The named function of a library that the program's own code has called, or NULL. */
const Frame *frames_library_call(const Timeline *timeline, guint32 stack);

/* The function of libc that the stack is in, as it was called, or the frame that is all zero. */
const Frame *frames_api(const Timeline *timeline, guint32 stack);

/* Whether one of the `reach` innermost frames has one of these traits. */
gboolean frames_have(const Timeline *timeline, guint32 stack, int reach, guint32 traits);

/* Its function, or without a symbol, its module. */
const char *frame_name(const Timeline *timeline, const Frame *frame);

/* As "function (file.c:12)". The caller frees it. */
char *frame_describe(const Timeline *timeline, const Frame *frame);
