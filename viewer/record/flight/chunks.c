#include "chunks.h"

#include "viewer/record/clock.h"

#define WINDOW_STREAM "window"
#define MINUTE (60 * SECOND)

enum { CHUNKS = 8 };

struct Chunks {
    CtfWriter *writer;
    CtfStream *window; /* the first stream, so the first of a chunk's files to go */
    guint64 size;
    gint64 stamp;    /* before every other event */
    GArray *begins;  /* of the chunks that are kept */
    guint64 settled; /* the bytes that do not count towards the next cut */
};

Chunks *chunks_new(CtfWriter *writer, guint64 size)
{
    ctf_writer_use_chunks(writer);
    Chunks *chunks = g_new(Chunks, 1);
    *chunks = (Chunks){.writer = writer,
                       .window = ctf_writer_add_stream(writer, STREAM_SESSION, WINDOW_STREAM, 0),
                       .size = size,
                       .stamp = clock_now(),
                       .begins = g_array_new(FALSE, FALSE, sizeof(gint64))};
    return chunks;
}

void chunks_free(Chunks *chunks)
{
    if (!chunks)
        return;
    g_array_unref(chunks->begins);
    g_free(chunks);
}

/* This event is read only if the recorder is killed, and nothing says how far the markers reach. */
void chunks_begin(Chunks *chunks, gint64 time)
{
    gint64 markers_since = ctf_stream_chunk(chunks->window) > 0 ? time : 0;
    CTF_WRITE(chunks->window, KERNEL_WINDOW, chunks->stamp, NUMBER(time), NUMBER(markers_since));
    g_array_append_val(chunks->begins, time);
    chunks->settled = ctf_writer_size(chunks->writer);
}

/* The state dump does not count, or one larger than a chunk would have us cut without end. */
gboolean chunks_is_cut_due(const Chunks *chunks)
{
    /* The trace no longer grows, but without cuts the catalog would. */
    if (ctf_writer_failure(chunks->writer))
        return clock_now() >
               g_array_index(chunks->begins, gint64, chunks->begins->len - 1) + MINUTE;
    return ctf_writer_size(chunks->writer) >= chunks->settled + chunks->size / CHUNKS;
}

/* The last chunk may be all but empty, so the one before it always stays. */
static guint count_surplus(const Chunks *chunks)
{
    guint count = 0;
    for (guint64 size = ctf_writer_size(chunks->writer);
         chunks->begins->len - count > 2 && size > chunks->size; count++)
        size -= ctf_writer_chunk_size(chunks->writer, count);
    return count;
}

void chunks_drop_oldest(Chunks *chunks)
{
    for (guint count = count_surplus(chunks); count > 0; count--) {
        chunks->settled -= MIN(ctf_writer_chunk_size(chunks->writer, 0), chunks->settled);
        ctf_writer_drop_chunk(chunks->writer);
        g_array_remove_index(chunks->begins, 0);
    }
}

gboolean chunks_would_drop(const Chunks *chunks, gint64 time)
{
    guint count = count_surplus(chunks);
    return count > 0 && time < g_array_index(chunks->begins, gint64, count);
}

gint64 chunks_since(const Chunks *chunks)
{
    return g_array_index(chunks->begins, gint64, 0);
}

gboolean chunks_excerpt(const Chunks *chunks, Excerpt *excerpt, GError **error)
{
    *excerpt = (Excerpt){ctf_writer_open_parts(chunks->writer, chunks->window, error),
                         chunks->stamp, chunks_since(chunks)};
    return excerpt->parts != NULL;
}

void excerpt_clear(Excerpt *excerpt)
{
    g_clear_pointer(&excerpt->parts, g_array_unref);
}

gboolean excerpt_save(const Excerpt *excerpt, CtfWriter *writer, gint64 markers_since,
                      GError **error)
{
    CTF_WRITE(ctf_writer_add_stream(writer, STREAM_SESSION, WINDOW_STREAM, 0), KERNEL_WINDOW,
              excerpt->stamp, NUMBER(excerpt->since), NUMBER(markers_since));
    return ctf_writer_join(writer, excerpt->parts, error);
}
