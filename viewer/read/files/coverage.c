#include "coverage.h"

#include "viewer/read/direct/stream-file.h"

/*
 * perf writes no file for a CPU without events. So a CPU that is first woken within this time of
 * the end may have no file, though nothing was lost.
 */
#define TIME_TO_WAKE (10 * G_GINT64_CONSTANT(1000000))

enum { MOST_NAMED_CPUS = 8 };

typedef struct {
    PacketRange range;
    guint trace;
    gboolean is_cut;
} File;

typedef struct {
    int cpu;
    gint64 from, until;
    gint64 due; /* it is given before the first event after this time */
} Hole;

struct Coverage {
    GArray *files, *own_holes;
    GArray *pending;     /* of Hole; the last is due first */
    GHashTable *known;   /* the CPUs that have a stream or a hole; empty until there is a channel */
    GHashTable *lacking; /* the CPUs for which a hole was given */
    gboolean has_channel, has_begun;
    gint64 start; /* of the first event */
};

Coverage *coverage_new(void)
{
    Coverage *coverage = g_new(Coverage, 1);
    *coverage = (Coverage){.files = g_array_new(FALSE, FALSE, sizeof(File)),
                           .own_holes = g_array_new(FALSE, FALSE, sizeof(Hole)),
                           .pending = g_array_new(FALSE, FALSE, sizeof(Hole)),
                           .known = g_hash_table_new(NULL, NULL),
                           .lacking = g_hash_table_new(NULL, NULL)};
    return coverage;
}

void coverage_free(Coverage *coverage)
{
    if (!coverage)
        return;
    g_array_unref(coverage->files);
    g_array_unref(coverage->own_holes);
    g_array_unref(coverage->pending);
    g_hash_table_unref(coverage->known);
    g_hash_table_unref(coverage->lacking);
    g_free(coverage);
}

void coverage_add_file(Coverage *coverage, const PacketRange *range, guint trace, gboolean is_cut)
{
    g_array_append_vals(coverage->files, &(File){*range, trace, is_cut}, 1);
}

void coverage_add_hole(Coverage *coverage, int cpu, gint64 from, gint64 until)
{
    g_array_append_vals(coverage->own_holes, &(Hole){cpu, from, until, from}, 1);
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_holes(const void *a, const void *b)
{
    return COMPARE(((const Hole *)b)->due, ((const Hole *)a)->due);
}

static int compare_files(const void *a, const void *b)
{
    const PacketRange *left = &((const File *)a)->range, *right = &((const File *)b)->range;
    int order = COMPARE(left->cpu, right->cpu);
    return order ? order : COMPARE(left->begin, right->begin);
}

void coverage_rewind(Coverage *coverage)
{
    g_array_set_size(coverage->pending, 0);
    g_array_append_vals(coverage->pending, coverage->own_holes->data, coverage->own_holes->len);
    g_array_sort(coverage->pending, compare_holes);
    g_hash_table_remove_all(coverage->known);
    g_hash_table_remove_all(coverage->lacking);
    coverage->has_channel = coverage->has_begun = FALSE;
}

static void add_pending(Coverage *coverage, int cpu, gint64 from, gint64 until)
{
    if (from < until)
        g_array_append_vals(coverage->pending, &(Hole){cpu, from, until, from}, 1);
}

/*
 * A stream writes no packet while it has no event, so a gap in time between its files does not
 * prove a loss.
 */
static gboolean continues(const File *last, const File *next)
{
    if (last->is_cut)
        return FALSE;
    return next->range.is_numbered ? next->range.first_number == last->range.last_number + 1
                                   : next->trace == last->trace;
}

void coverage_choose_channel(Coverage *coverage, guint64 channel)
{
    if (coverage->has_channel)
        return;
    coverage->has_channel = TRUE;
    g_array_sort(coverage->files, compare_files);
    const File *last = NULL; /* of this CPU's files so far, the one that ends last */
    for (guint i = 0; i < coverage->files->len; i++) {
        const File *file = &g_array_index(coverage->files, File, i);
        if (file->range.channel != channel)
            continue;
        if (g_hash_table_add(coverage->known, GINT_TO_POINTER(file->range.cpu))) {
            if (last)
                add_pending(coverage, last->range.cpu, last->range.end, END_OF_TIME);
            add_pending(coverage, file->range.cpu, -1, file->range.begin);
            last = file;
        } else if (last && file->range.end > last->range.end) {
            if (!continues(last, file))
                add_pending(coverage, file->range.cpu, last->range.end, file->range.begin);
            last = file;
        }
    }
    if (last)
        add_pending(coverage, last->range.cpu, last->range.end, END_OF_TIME);
    g_array_sort(coverage->pending, compare_holes);
}

void coverage_note_target(Coverage *coverage, gint64 cpu, gint64 time)
{
    if (cpu < 0 || cpu > G_MAXINT16 || g_hash_table_size(coverage->known) == 0 ||
        !g_hash_table_add(coverage->known, GINT_TO_POINTER(cpu)))
        return;
    gboolean is_perf = g_array_index(coverage->files, File, 0).range.is_perfs;
    g_array_append_vals(coverage->pending,
                        &(Hole){(int)cpu, -1, END_OF_TIME, is_perf ? time + TIME_TO_WAKE : -1}, 1);
    g_array_sort(coverage->pending, compare_holes);
}

gboolean coverage_take_loss(Coverage *coverage, const Event *next, Event *loss)
{
    if (!coverage->has_begun) {
        if (next->type == EVENT_LOSS && next->loss.kind != LOSS_SCHEDULER)
            return FALSE;
        coverage->has_begun = TRUE;
        coverage->start = next->time;
        /* The first event of our own trace says what kind of recording it is. */
        if (coverage->files->len == 0)
            return FALSE;
    }
    GArray *pending = coverage->pending;
    if (pending->len == 0 || g_array_index(pending, Hole, pending->len - 1).due >= next->time)
        return FALSE;
    Hole hole = g_array_index(pending, Hole, pending->len - 1);
    g_array_set_size(pending, pending->len - 1);
    if (hole.until > coverage->start)
        g_hash_table_add(coverage->lacking, GINT_TO_POINTER(hole.cpu));
    /* An empty loss is passed on too, since it may be the only sign that the CPU exists. */
    *loss = (Event){.type = EVENT_LOSS,
                    .cpu = hole.cpu,
                    .time = MAX(hole.from, coverage->start),
                    .loss = {LOSS_SCHEDULER, MAX(hole.until, coverage->start), 0}};
    return TRUE;
}

static int compare_cpus(const void *a, const void *b)
{
    return COMPARE(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

char *coverage_describe(const Coverage *coverage)
{
    guint count = g_hash_table_size(coverage->lacking), named = 0;
    if (count == 0 || coverage->files->len == 0)
        return NULL;
    g_autoptr(GList) cpus = g_list_sort(g_hash_table_get_keys(coverage->lacking), compare_cpus);
    GString *text = g_string_new("The trace lacks the scheduler events of ");
    g_string_append(text, count > 1 ? "CPUs" : "CPU");
    for (GList *link = cpus; link && named < MOST_NAMED_CPUS; link = link->next)
        g_string_append_printf(text, "%s %d", named++ ? "," : "", GPOINTER_TO_INT(link->data));
    if (count > named)
        g_string_append_printf(text, " and %u more", count - named);
    g_string_append(text, " for some or all of its time, as when a ring has overwritten them or a "
                          "file is missing. That time shows as unknown.");
    return g_string_free(text, FALSE);
}
