/*
 * An input is a list of Edits to the cached index of one recording. Whether that is then used or
 * made again, every query must get the answer of the sound one.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/reading.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/timeline/index/cache.h"

typedef enum { SET_BYTE, ZERO_PAGE, COPY_PAGE, RESIZE, ACTIONS } Action;

typedef struct {
    guint8 action, page, word, byte, value;
} Edit;

enum { PAGE = 4096 };

static struct {
    char *path, *bytes, *answers;
    gsize size;
} sound;

static void write_recording(void)
{
    CtfWriter *writer = ctf_writer_new(reading_directory(), NULL);
    CtfStream *stream = ctf_writer_add_stream(writer, STREAM_SCHEDULER, "scheduler", 0);
    for (int i = 0; i < 8; i++)
        CTF_WRITE(stream, KERNEL_SWITCH, 1000 + 10 * i, TEXT("app"), NUMBER(1 + i % 2), NUMBER(0),
                  NUMBER(i % 3), TEXT("app"), NUMBER(2 - i % 2), NUMBER(0));
    ctf_writer_flush(writer);
    ctf_writer_free(writer);
}

static char *query(void)
{
    g_autoptr(Recording) recording = reading_open_directly(TRUE);
    g_assert_nonnull(recording);
    return reading_query(recording);
}

static void apply(int fd, const Edit *edit)
{
    static const char zeros[PAGE];
    off_t page = (off_t)edit->page * PAGE, at = page + (off_t)edit->word * 8 + edit->byte % 8;
    const char *other = sound.bytes + edit->value % (sound.size / PAGE) * PAGE;
    switch (edit->action % ACTIONS) {
    case SET_BYTE:
        g_assert_no_errno(pwrite(fd, &edit->value, 1, at));
        break;
    case ZERO_PAGE:
        g_assert_no_errno(pwrite(fd, zeros, PAGE, page));
        break;
    case COPY_PAGE:
        g_assert_no_errno(pwrite(fd, other, PAGE, page));
        break;
    default:
        g_assert_no_errno(ftruncate(fd, at));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!sound.path) {
        write_recording();
        sound.answers = query();
        g_autofree char *absolute = realpath(reading_directory(), NULL);
        sound.path = cache_index_path(absolute);
        g_assert_true(g_file_get_contents(sound.path, &sound.bytes, &sound.size, NULL));
    }
    reading_write(sound.path, sound.bytes, sound.size);
    int fd = open(sound.path, O_WRONLY | O_CLOEXEC);
    g_assert_no_errno(fd);
    for (gsize i = 0; i < size / sizeof(Edit); i++)
        apply(fd, (const Edit *)data + i);
    close(fd);
    g_autofree char *answers = query();
    g_assert_cmpstr(answers, ==, sound.answers);
    return 0;
}
