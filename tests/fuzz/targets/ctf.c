/*
 * An input is a CTF trace: its metadata, and then each stream after a line "--stream--". Without
 * metadata it has the recorder's, with a UUID of zeros.
 */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/reading.h"
#include "viewer/format/directory.h"
#include "viewer/record/ctf/ctf-metadata.h"

#define SEPARATOR "\n--stream--\n"

enum { MOST_FILES = 8 };

static void write_file(const char *trace, int number, const uint8_t *data, size_t size)
{
    g_autofree char *path = number ? g_strdup_printf("%s/scheduler_%d", trace, number - 1)
                                   : g_build_filename(trace, TRACE_METADATA, NULL);
    if (number == 0 && size == 0)
        g_assert_true(ctf_metadata_save(trace, "00000000-0000-0000-0000-000000000000", 0, NULL));
    else
        reading_write(path, data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *trace = g_build_filename(reading_directory(), RECORDING_KERNEL, NULL);
    directory_remove(trace);
    g_assert_no_errno(g_mkdir_with_parents(trace, 0700));
    const uint8_t *end = data + size;
    for (int number = 0; data && number < MOST_FILES; number++) {
        const uint8_t *next = memmem(data, end - data, SEPARATOR, strlen(SEPARATOR));
        write_file(trace, number, data, (next ? next : end) - data);
        data = next ? next + strlen(SEPARATOR) : NULL;
    }
    g_autoptr(Recording) recording = reading_open_directly(FALSE);
    if (recording)
        g_free(reading_query(recording));
    return 0;
}
