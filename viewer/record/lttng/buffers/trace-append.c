#include "trace-append.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/tsdl.h"
#include "viewer/record/clock.h"

/* Readers know metadata that is not in packets by this. */
#define TEXT_SIGNATURE "/* CTF 1.8 */\n"

char *trace_read_metadata(int metadata, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char part[4096];
    ssize_t count;
    for (off_t at = 0; (count = pread(metadata, part, sizeof part, at)) > 0; at += count)
        g_string_append_len(text, part, count);
    if (count < 0) {
        fail_errno(error, "cannot read LTTng's metadata");
        return NULL;
    }
    /* LTTng 2.13 leaves it out of this file. */
    if (text->str[0] != CTF_2_SEPARATOR && !g_str_has_prefix(text->str, TEXT_SIGNATURE))
        g_string_prepend(text, TEXT_SIGNATURE);
    return g_string_free(g_steal_pointer(&text), FALSE);
}

gboolean trace_save_metadata(const char *trace, int metadata, GError **error)
{
    if (g_mkdir_with_parents(trace, 0777) < 0)
        return fail_errno(error, "cannot create a directory for the markers");
    g_autofree char *text = trace_read_metadata(metadata, error);
    if (!text)
        return FALSE;
    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL);
    g_autofree char *draft = g_build_filename(trace, "." TRACE_METADATA, NULL);
    if (g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL) &&
        rename(draft, path) == 0)
        return TRUE;
    fail_errno(error, "cannot write LTTng's metadata");
    unlink(draft);
    return FALSE;
}

/* Returns where the whole packets end. `last` is left alone if there are none. */
static off_t find_last_packet(int fd, PacketHeader *last)
{
    off_t end = 0, size = lseek(fd, 0, SEEK_END);
    PacketHeader header;
    while (pread(fd, &header, sizeof header, end) == sizeof header &&
           header.magic == PACKET_MAGIC && header.packet_size / 8 >= sizeof header &&
           header.packet_size / 8 <= (guint64)(size - end)) {
        *last = header;
        end += (off_t)(header.packet_size / 8);
    }
    return end;
}

guint64 trace_count_packets(const char *stream_path)
{
    int fd = open(stream_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return 0;
    PacketHeader last = {0};
    guint64 count = find_last_packet(fd, &last) > 0 ? last.packet_seq_num + 1 : 0;
    close(fd);
    return count;
}

gboolean trace_would_skip(const char *stream_path, const GPtrArray *packets)
{
    guint64 next = trace_count_packets(stream_path);
    return next > 0 && packets->len > 0 &&
           ((const PacketHeader *)packets->pdata[0])->packet_seq_num > next;
}

static gboolean write_at(int fd, const guint8 *data, gsize size, off_t at)
{
    for (gsize done = 0; done < size;) {
        ssize_t count = pwrite(fd, data + done, size - done, at + (off_t)done);
        if (count < 0)
            return FALSE;
        done += count;
    }
    return TRUE;
}

/* LTTng tells of discards when it finishes a packet, and a buffer that is full begins no more. */
static gboolean append_last_count(int fd, off_t end, PacketHeader last, guint64 discarded)
{
    last.timestamp_begin = last.timestamp_end;
    last.timestamp_end = MAX(last.timestamp_begin, (guint64)clock_now());
    last.content_size = last.packet_size = sizeof last * 8;
    last.packet_seq_num++;
    last.events_discarded = discarded;
    return write_at(fd, (const guint8 *)&last, sizeof last, end);
}

/*
 * Readers take a step in either count for lost events. So packets are numbered without gaps, an
 * unfinished one gets the count that it lacks, and a ring's losses before its oldest are left out.
 */
static gboolean append_packets(int fd, const GPtrArray *packets, guint64 discarded)
{
    PacketHeader last = {0};
    off_t end = find_last_packet(fd, &last);
    guint64 first_wanted = end > 0 ? last.packet_seq_num + 1 : 0;
    const PacketHeader *oldest = packets->len ? packets->pdata[0] : &last;
    guint64 forgotten = end == 0 && oldest->packet_seq_num > 0 ? oldest->events_discarded : 0;
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < packets->len; i++) {
        PacketHeader *packet = packets->pdata[i];
        if (packet->packet_seq_num < first_wanted)
            continue;
        if (end > 0)
            packet->packet_seq_num = last.packet_seq_num + 1;
        packet->events_discarded =
            MAX(packet->events_discarded, last.events_discarded + forgotten) - forgotten;
        last = *packet;
        ok = write_at(fd, packets->pdata[i], packet->packet_size / 8, end);
        end += ok ? (off_t)(packet->packet_size / 8) : 0;
    }
    if (ok && end > 0 && discarded > last.events_discarded + forgotten) {
        ok = append_last_count(fd, end, last, discarded - forgotten);
        end += ok ? (off_t)sizeof last : 0;
    }
    return ftruncate(fd, end) == 0 && ok;
}

void trace_remove_index(const char *stream_path)
{
    g_autofree char *trace = g_path_get_dirname(stream_path);
    g_autofree char *index = g_strdup_printf("%s/index/%s.idx", trace, path_last_part(stream_path));
    unlink(index);
}

gboolean trace_append(const char *stream_path, const GPtrArray *packets, guint64 discarded,
                      GError **error)
{
    trace_remove_index(stream_path);
    int fd = open(stream_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    gboolean ok = (fd >= 0 && append_packets(fd, packets, discarded)) ||
                  fail_errno(error, "cannot write the markers");
    if (fd >= 0)
        close(fd);
    return ok;
}
