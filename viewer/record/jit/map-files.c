#include "map-files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/record/clock.h"
#include "viewer/record/privileged/task-files.h"

/* A file's times move in ticks of up to this length. */
#define FILE_TICK (10 * MILLISECOND)

enum { READ_SIZE = 64 << 10, LARGEST_RECORD = 16 << 20 };

/* By when all that the file holds had been written. */
static gint64 find_last_write(int fd)
{
    struct stat status;
    gint64 now = clock_now();
    return fstat(fd, &status) < 0 ? now
                                  : MIN(clock_from_file_time(status.st_mtim) + FILE_TICK, now);
}

static void add_line(CodeTable *table, const char *line, CodeEntry entry)
{
    char *size, *name;
    entry.from = g_ascii_strtoull(line, &size, 16);
    entry.to = entry.from + g_ascii_strtoull(size, &name, 16);
    entry.name = g_strstrip(name);
    if (size > line && name > size && *entry.name)
        code_table_add(table, entry);
}

/* jcmd writes the whole map again each time. */
static void restart_if_rewritten(MapFile *file)
{
    char tail[sizeof file->tail];
    gint64 size = MIN(file->offset, (gint64)sizeof tail);
    if (pread(file->fd, tail, size, file->offset - size) != size ||
        memcmp(tail, file->tail, size) != 0)
        file->offset = 0;
}

void perf_map_read(MapFile *file, CodeTable *table)
{
    if (file->fd < 0)
        return;
    restart_if_rewritten(file);
    gint64 began = clock_now();
    g_autofree char *text = g_malloc(READ_SIZE);
    for (gssize size; (size = pread(file->fd, text, READ_SIZE, file->offset)) > 0;) {
        CodeEntry entry = {.earliest = file->read_at, .latest = find_last_write(file->fd)};
        entry.latest = MAX(entry.latest, entry.earliest);
        char *line = text;
        for (char *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
            *end = '\0';
            add_line(table, line, entry);
        }
        /* A line that is not finished is left for later, and an endless one is passed over. */
        if (line == text && size < READ_SIZE)
            break;
        file->offset += line > text ? line - text : size;
    }
    gint64 size = MIN(file->offset, (gint64)sizeof file->tail);
    if (pread(file->fd, file->tail, size, file->offset - size) == size)
        file->read_at = began;
}

typedef struct {
    char magic[4];
    guint32 version, size, machine, padding, pid;
    guint64 time, flags;
} DumpHeader;

typedef struct {
    guint32 type, size;
    guint64 time;
} RecordHeader;

enum { RECORD_LOAD, RECORD_MOVE, RECORD_LINES };
enum { FLAG_PROCESSORS_CLOCK = 1 };

typedef struct {
    guint32 pid, tid;
    guint64 mapped_at, address;
    union {
        struct {
            guint64 size, index; /* and then the name, and the code */
        } load;
        struct {
            guint64 address, size;
        } move;
    };
} CodeRecord;

static int compare_lines(const void *a, const void *b)
{
    const CodeLine *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

/* After the code's address and a count, each has an address, a line, a column and a file. */
static GArray *read_lines(CodeTable *table, const char *body, gsize size)
{
    enum { FIXED = 16 };
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(CodeLine));
    guint64 count = 0;
    if (size >= FIXED)
        memcpy(&count, body + sizeof count, sizeof count);
    const char *file = "";
    for (gsize at = FIXED; lines->len < count && at + FIXED < size;
         at += FIXED + strlen(body + at + FIXED) + 1) {
        if (!g_str_equal(body + at + FIXED, "\xff"))
            file = code_table_keep_text(table, body + at + FIXED);
        CodeLine line = {.file = file};
        memcpy(&line.address, body + at, sizeof line.address);
        memcpy(&line.line, body + at + sizeof line.address, sizeof line.line);
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

/* `body` has a terminator after it. */
static void take_record(MapFile *file, CodeTable *table, const RecordHeader *header,
                        const char *body, CodeEntry entry)
{
    gsize size = header->size - sizeof *header;
    CodeRecord code;
    if (header->type == RECORD_LINES) {
        g_clear_pointer(&file->lines, g_array_unref);
        file->lines = read_lines(table, body, size);
    }
    if (header->type > RECORD_MOVE || size < sizeof code)
        return;
    memcpy(&code, body, sizeof code);
    if (header->type == RECORD_LOAD) {
        entry.from = code.address;
        entry.to = code.address + code.load.size;
        entry.name = body + sizeof code;
        entry.lines = g_steal_pointer(&file->lines);
    } else {
        gboolean is_ambiguous;
        const CodeEntry *old =
            code_table_find(table, code.address, entry.latest, entry.latest, &is_ambiguous);
        entry.from = code.move.address;
        entry.to = old ? code.move.address + code.move.size : 0;
        entry.name = old ? old->name : "";
    }
    code_table_add(table, entry);
}

static void read_dump_header(MapFile *file)
{
    DumpHeader header;
    if (pread(file->fd, &header, sizeof header, 0) != sizeof header)
        return;
    file->is_damaged = memcmp(header.magic, JITDUMP_MAGIC, sizeof header.magic) != 0 ||
                       header.size < sizeof header;
    /* Its times are usable only if they are on our clock, on which none is in the future. */
    file->has_own_clock = (header.flags & FLAG_PROCESSORS_CLOCK) != 0;
    file->offset = header.size;
}

void jitdump_read(MapFile *file, CodeTable *table)
{
    if (file->fd >= 0 && file->offset == 0)
        read_dump_header(file);
    gint64 began = clock_now();
    RecordHeader header;
    while (file->offset > 0 && !file->is_damaged &&
           pread(file->fd, &header, sizeof header, file->offset) == sizeof header) {
        file->is_damaged = header.size < sizeof header || header.size > LARGEST_RECORD;
        gssize size = file->is_damaged ? 0 : (gssize)(header.size - sizeof header);
        g_autofree char *body = g_malloc0(size + 1);
        if (file->is_damaged ||
            pread(file->fd, body, size, file->offset + (gint64)sizeof header) != size)
            break;
        CodeEntry entry = {.earliest = (gint64)header.time, .latest = (gint64)header.time};
        if (file->has_own_clock || header.time > (guint64)clock_now())
            entry = (CodeEntry){.earliest = file->read_at, .latest = find_last_write(file->fd)};
        take_record(file, table, &header, body, entry);
        file->complete_until = MAX(file->complete_until, entry.earliest);
        file->offset += header.size;
    }
    file->read_at = began;
}

void map_file_close(MapFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
    g_clear_pointer(&file->lines, g_array_unref);
    file->fd = -1;
}
