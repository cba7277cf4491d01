/* A stream into a GString. Unlike open_memstream(), it neither clears nor copies as it grows. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* `text` is whole once the stream is closed. */
FILE *text_stream_open(GString *text);
