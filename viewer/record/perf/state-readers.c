#include "state-readers.h"

#include "switch-records.h"

/* One thread keeps up with this many CPUs that do nothing but switch. */
enum { CPUS_A_READER = 8 };

/* The waits that are held for a slow unwinder, in sizes of their buffer. */
enum { MOST_HELD = 4 };

typedef struct {
    PerfBufferSet set;
    SchedEvents *sched_events;
    Losses losses;
} Reader;

struct StateReaders {
    StateContext context;
    GArray *readers;
    GPtrArray *changes, *waits; /* the backlogs, by slot_of() */
    KnownTasks *known_tasks;
    SwitchRecords *switch_records;
    GThreadPool *pool;
    GAsyncQueue *finished;
    gint64 start, horizon, end;
};

static guint slot_of(const PerfBuffer *buffer)
{
    return 2 * perf_buffer_cpu(buffer) + perf_buffer_is_ring(buffer);
}

static gboolean changes_process(const Record *record)
{
    if (record->type == PERF_RECORD_SAMPLE)
        return record->source == SOURCE_CLOSE || record->source == SOURCE_EXEC;
    return record->type != PERF_RECORD_SWITCH || record->source != SOURCE_RESUME;
}

static gboolean has_site_or_stack(const Record *record)
{
    if (record->type != PERF_RECORD_SAMPLE || record->tid <= 0)
        return FALSE;
    if (record->source == SOURCE_FILE)
        return TRUE;
    if (record->source == SOURCE_WAKING)
        return record->walk && !(record->flags & HAS_COMPANION);
    return record->call || record->source == SOURCE_WAIT_CALL ||
           record->source == SOURCE_WAIT_CHAIN;
}

static void translate(const StateReaders *readers, Reader *reader, const Record *record)
{
    const StateContext *context = &readers->context;
    CtfStream *stream = context->streams->pdata[record->cpu];
    if (record->type == PERF_RECORD_SAMPLE && record->source == SOURCE_SWITCH &&
        context->quiet_streams->pdata[record->cpu])
        context->quiet_streams->pdata[record->cpu] = NULL;
    if (readers->switch_records)
        switch_records_translate(readers->switch_records, record, stream);
    else
        sched_events_translate(reader->sched_events, record, stream);
    block_events_translate(context->block_events, record, stream);
    const PerfBuffer *buffer = perf_buffer_set_current(&reader->set);
    if (changes_process(record))
        perf_buffer_hold(readers->changes->pdata[slot_of(buffer)], G_MAXSIZE);
    else if (has_site_or_stack(record))
        reader->losses.stacks += !perf_buffer_hold(readers->waits->pdata[slot_of(buffer)],
                                                   MOST_HELD * perf_buffer_size(buffer));
}

static void drain(const StateReaders *readers, Reader *reader)
{
    PerfBufferSet *set = &reader->set;
    reader->losses = (Losses){0};
    perf_buffer_set_begin(set, readers->horizon);
    for (const Record *record; (record = perf_buffer_set_peek(set)); perf_buffer_set_pop(set)) {
        if (record->type == PERF_RECORD_LOST) {
            reader->losses.states += record_lost_count(record);
            ctf_stream_lose(readers->context.streams->pdata[record->cpu], record_lost_count(record),
                            readers->start, MIN(record->time, readers->end));
        }
        /* A file's name may have been sent just before the start, and is not sent again at once. */
        if ((record->time > readers->start || record->source == SOURCE_FILE) &&
            record->time < readers->end)
            translate(readers, reader, record);
    }
}

static void drain_in_pool(void *reader, void *data)
{
    const StateReaders *readers = data;
    drain(readers, reader);
    g_async_queue_push(readers->finished, reader);
}

static Reader *reader_at(const StateReaders *readers, guint index)
{
    return &g_array_index(readers->readers, Reader, index);
}

static void reader_clear(void *data)
{
    Reader *reader = data;
    perf_buffer_set_clear(&reader->set);
    sched_events_free(reader->sched_events);
}

static GPtrArray *make_backlogs(const StateContext *context, PerfBufferSet *set)
{
    GPtrArray *backlogs = g_ptr_array_new_with_free_func((GDestroyNotify)perf_buffer_free);
    g_ptr_array_set_size(backlogs, 2 * (int)context->streams->len);
    for (guint i = 0; i < context->buffers->len; i++) {
        PerfBuffer *backlog = perf_buffer_new_backlog(context->buffers->pdata[i]);
        backlogs->pdata[slot_of(context->buffers->pdata[i])] = backlog;
        g_ptr_array_add(set->buffers, backlog);
    }
    return backlogs;
}

/* Pairing a task's two ids, and the program's own switch records, need the order of all CPUs. */
static guint count_readers(const StateContext *context)
{
    guint buffers = context->streams->len;
    if (context->thread_table || pid_namespace_is_nested())
        return 1;
    return MIN(context->count ? context->count : (buffers + CPUS_A_READER - 1) / CPUS_A_READER,
               buffers);
}

StateReaders *state_readers_new(const StateContext *context, PerfBufferSet *changes,
                                PerfBufferSet *stacks)
{
    StateReaders *readers = g_new(StateReaders, 1);
    guint count = count_readers(context);
    g_assert(count > 0);
    *readers = (StateReaders){
        .context = *context,
        .readers = g_array_new(FALSE, TRUE, sizeof(Reader)),
        .changes = make_backlogs(context, changes),
        .waits = make_backlogs(context, stacks),
        .known_tasks = known_tasks_new(),
        .switch_records = context->thread_table ? switch_records_new(context->thread_table) : NULL,
        .pool = count > 1 ? g_thread_pool_new(drain_in_pool, readers, (int)count - 1, TRUE, NULL)
                          : NULL,
        .finished = g_async_queue_new()};
    g_array_set_clear_func(readers->readers, reader_clear);
    g_array_set_size(readers->readers, count);
    for (guint i = 0; i < count; i++) {
        perf_buffer_set_init(&reader_at(readers, i)->set);
        reader_at(readers, i)->sched_events = sched_events_new(
            context->tracepoints, context->ids, context->kernel_symbols, readers->known_tasks);
    }
    /* Neighbouring CPUs tend to be busy together, so they go to different threads. */
    for (guint i = 0; i < context->buffers->len; i++)
        g_ptr_array_add(
            reader_at(readers, perf_buffer_cpu(context->buffers->pdata[i]) % count)->set.buffers,
            context->buffers->pdata[i]);
    return readers;
}

void state_readers_free(StateReaders *readers)
{
    if (!readers)
        return;
    if (readers->pool)
        g_thread_pool_free(readers->pool, FALSE, TRUE);
    g_async_queue_unref(readers->finished);
    g_array_unref(readers->readers);
    g_ptr_array_unref(readers->changes);
    g_ptr_array_unref(readers->waits);
    known_tasks_free(readers->known_tasks);
    switch_records_free(readers->switch_records);
    g_free(readers);
}

void state_readers_renew(StateReaders *readers)
{
    for (guint i = 0; i < readers->readers->len; i++)
        sched_events_renew(reader_at(readers, i)->sched_events, readers->horizon);
}

/* A reader whose buffers are empty is left asleep. */
Losses state_readers_drain(StateReaders *readers, gint64 start, gint64 horizon, gint64 end)
{
    readers->start = start;
    readers->horizon = MAX(readers->horizon, horizon);
    readers->end = end;
    guint woken = 0;
    for (guint i = 1; i < readers->readers->len; i++) {
        Reader *reader = reader_at(readers, i);
        perf_buffer_set_begin(&reader->set, horizon);
        if (perf_buffer_set_peek(&reader->set) && g_thread_pool_push(readers->pool, reader, NULL))
            woken++;
    }
    drain(readers, reader_at(readers, 0));
    Losses sum = reader_at(readers, 0)->losses;
    while (woken-- > 0) {
        const Reader *reader = g_async_queue_pop(readers->finished);
        sum.states += reader->losses.states;
        sum.stacks += reader->losses.stacks;
    }
    return sum;
}
