#include "probes.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "probe-markers.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"
#include "viewer/record/clock.h"
#include "viewer/record/perf/perf-buffer-set.h"
#include "viewer/record/privileged/message.h"
#include "viewer/record/procfs/proc.h"

/*
 * A call or a span is two hits, so this is 20,000 of those, and up to a quarter of the CPU's time.
 */
enum { MOST_HITS_A_SECOND = 40000 };

/* The least holds 10 ms of a CPU that does nothing but hit probes. */
enum { MOST_BUFFER = 8 << 20, LEAST_BUFFER = 1 << 20, ALL_BUFFERS = 32 << 20 };

#define SETTLING_TIME (MILLISECOND / 2)

typedef struct {
    gint64 since;
    guint hits;
} Rate;

struct Probes {
    ProbeRequest request;
    ProgramFiles files;
    ProbePlan plan;
    ProbeMarkers *markers;
    CtfStream *stream;
    PerfBufferSet set; /* it owns these buffers */
    gsize buffer_size;
    guint cpu_count;
    Rate *rates;  /* by group, and then by CPU */
    GArray *pins; /* descriptors that are only held */
    int janitor;  /* or -1 */
    GPtrArray *closers, *warnings;
    gint64 start, end;
    guint64 lost;
};

/* Takes the descriptors of the replies: the events of a group go into `links`. */
static gboolean ask(Probes *probes, Helper *helper, Request request, int file, GArray *links,
                    GError **error)
{
    Reply reply = {0};
    int fd;
    gboolean ok = helper_send_with_file(helper, request, file, error);
    while (ok && (ok = helper_receive(helper, &reply, &fd, error)) && reply.type != REPLY_DONE) {
        if (reply.type == REPLY_JANITOR) {
            probes->janitor = fd;
        } else if (reply.type == REPLY_LINK) {
            g_array_append_val(links, fd);
        } else {
            PerfBuffer *buffer = perf_buffer_new((int)reply.cpu, probes->buffer_size);
            g_ptr_array_add(probes->set.buffers, buffer);
            probes->cpu_count = MAX(probes->cpu_count, reply.cpu + 1);
            ok = perf_buffer_add_event(buffer, fd, &reply.event, error);
        }
    }
    return ok;
}

static void join(void *thread)
{
    g_thread_join(thread);
}

Probes *probes_open(const ProbeRequest *request, Helper *helper, CtfWriter *writer, GError **error)
{
    Probes *probes = g_new(Probes, 1);
    *probes = (Probes){.request = *request,
                       .stream = ctf_writer_add_stream(writer, STREAM_MARKERS, "probes", 0),
                       .buffer_size = MOST_BUFFER,
                       .pins = g_array_new(FALSE, FALSE, sizeof(int)),
                       .janitor = -1,
                       .closers = g_ptr_array_new_with_free_func(join),
                       .warnings = g_ptr_array_new_with_free_func(g_free),
                       .end = G_MAXINT64};
    probes->markers = probe_markers_new(probes->stream, request->providers);
    program_files_init(&probes->files, request->search);
    probe_plan_init(&probes->plan);
    perf_buffer_set_init(&probes->set);
    while (probes->buffer_size > LEAST_BUFFER &&
           probes->buffer_size * sysconf(_SC_NPROCESSORS_ONLN) > ALL_BUFFERS)
        probes->buffer_size /= 2;
    Request opening = {.type = REQUEST_OPEN_PROBES, .plan.buffer_size = {probes->buffer_size}};
    if (!ask(probes, helper, opening, MESSAGE_NO_FD, probes->pins, error))
        g_clear_pointer(&probes, probes_free);
    return probes;
}

static void *close_all(void *data)
{
    GArray *fds = data;
    for (guint i = 0; i < fds->len; i++)
        close(g_array_index(fds, int, i));
    g_array_set_size(fds, 0);
    return NULL;
}

void probes_close(Probes *probes)
{
    enum { MOST_WAIT_MS = 60000 };
    if (!probes)
        return;
    g_ptr_array_set_size(probes->closers, 0);
    for (guint i = 0; i < probes->plan.groups->len; i++)
        close_all(((ProbeGroup *)probes->plan.groups->pdata[i])->events);
    close_all(probes->pins);
    if (probes->janitor < 0)
        return;
    shutdown(probes->janitor, SHUT_WR);
    message_wait(probes->janitor, MOST_WAIT_MS);
    close(probes->janitor);
    probes->janitor = -1;
}

void probes_free(Probes *probes)
{
    if (!probes)
        return;
    probes_close(probes);
    for (guint i = 0; i < probes->set.buffers->len; i++)
        perf_buffer_free(probes->set.buffers->pdata[i]);
    perf_buffer_set_clear(&probes->set);
    probe_markers_free(probes->markers);
    probe_plan_clear(&probes->plan);
    program_files_clear(&probes->files);
    g_array_unref(probes->pins);
    g_ptr_array_unref(probes->closers);
    g_ptr_array_unref(probes->warnings);
    g_free(probes->rates);
    g_free(probes);
}

static gboolean make_plan(Probes *probes, GPtrArray *warnings, GError **error)
{
    const ProbeOptions *options = probes->request.options;
    gboolean ok =
        !options->functions || probe_plan_add_functions(&probes->plan, &probes->files,
                                                        options->functions, warnings, error);
    for (char **request = options->spans; ok && request && *request; request++)
        ok = probe_plan_add_pair(&probes->plan, &probes->files, *request, error);
    for (char **request = options->flags; ok && request && *request; request++)
        ok = probe_plan_add_flags(&probes->plan, &probes->files, *request, error);
    return ok;
}

static gboolean name_failure(const ProbeGroup *group, GError **error)
{
    g_prefix_error(
        error, "cannot probe %s: ", group->subject ? group->subject->text : "the ends of calls");
    return FALSE;
}

static gboolean define_sites(Probes *probes, Helper *helper, GError **error)
{
    for (guint id = 0; id < probes->plan.sites->len; id++) {
        const ProbeSite *site = &g_array_index(probes->plan.sites, ProbeSite, id);
        ProbeQuery probe = {binary_offset_of(site->binary, site->address),
                            site->semaphore ? binary_offset_of(site->binary, site->semaphore) : 0,
                            site->group->number,
                            id,
                            site->fetch,
                            0};
        if (!ask(probes, helper, (Request){.type = REQUEST_ADD_PROBE, .probe = probe},
                 site->binary->fd, NULL, error))
            return name_failure(site->group, error);
    }
    return TRUE;
}

/* 0 stands for the program that is about to be launched. */
static GArray *list_threads(const Program *program)
{
    GArray *tids = g_array_new(FALSE, TRUE, sizeof(gint32));
    if (program_is_launched(program))
        return g_array_set_size(tids, 1);
    g_autoptr(GArray) pids = program_list_processes(program);
    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GArray) more = proc_list_threads(g_array_index(pids, gint32, i));
        g_array_append_vals(tids, more->data, more->len);
    }
    return tids;
}

/* A thread that begins meanwhile inherits the events, if its creator has them by then. */
static gboolean follow(Probes *probes, const Program *program, Helper *helper, ProbeGroup *group,
                       GError **error)
{
    g_autoptr(GArray) tids = list_threads(program);
    for (guint i = 0; i < tids->len; i++) {
        Request request = {.type = REQUEST_FOLLOW_PROBES,
                           .task.tid = g_array_index(tids, gint32, i),
                           .probe.group = group->number};
        if (!ask(probes, helper, request, MESSAGE_NO_FD, group->events, error))
            return name_failure(group, error);
    }
    return TRUE;
}

gboolean probes_place(Probes *probes, const Program *program, Helper *helper, gboolean sees_more,
                      GPtrArray *warnings, GError **error)
{
    if (!probes)
        return TRUE;
    if (probes->request.command)
        program_files_add_command(&probes->files, probes->request.command);
    else
        program_files_add_running(&probes->files, program, sees_more ? helper : NULL);
    gboolean ok = make_plan(probes, warnings, error) && define_sites(probes, helper, error);
    for (guint i = 0; ok && i < probes->plan.groups->len; i++) {
        ProbeGroup *group = probes->plan.groups->pdata[i];
        ok = !group->has_sites || follow(probes, program, helper, group, error);
    }
    probes->rates = g_new0(Rate, (gsize)probes->plan.groups->len * probes->cpu_count);
    return ok;
}

static void switch_group(const ProbeGroup *group, unsigned long command)
{
    for (guint i = 0; i < group->events->len; i++)
        ioctl(g_array_index(group->events, int, i), command, 0);
}

/* A function's own probes go on after its helpers', so that no call begins whose end is missed. */
void probes_start(Probes *probes, gint64 start)
{
    if (!probes)
        return;
    probes->start = start;
    for (guint i = probes->plan.groups->len; !probes->request.command && i-- > 0;)
        switch_group(probes->plan.groups->pdata[i], PERF_EVENT_IOC_ENABLE);
}

static void drop(Probes *probes, ProbeGroup *group)
{
    if (!group || group->is_dropped)
        return;
    group->is_dropped = TRUE;
    switch_group(group, PERF_EVENT_IOC_DISABLE);
    g_ptr_array_add(probes->closers, g_thread_new("cvviz-unprobe", close_all, group->events));
}

static void count_hit(Probes *probes, ProbeGroup *group, const Record *record)
{
    Rate *rate = &probes->rates[group->number * probes->cpu_count + record->cpu];
    if (record->time - rate->since >= SECOND)
        *rate = (Rate){record->time, 0};
    if (++rate->hits <= MOST_HITS_A_SECOND || group->is_dropped)
        return;
    drop(probes, group);
    if (!group->subject)
        return;
    drop(probes, group->subject->callees);
    g_autofree char *time = units_format_time(record->time - probes->start);
    g_ptr_array_add(probes->warnings,
                    g_strdup_printf("%s was dropped %s into the recording, and has no markers "
                                    "after that: its probes fired over %d times in a second on one "
                                    "CPU, which slowed the program. Choose something that runs "
                                    "less often.",
                                    group->subject->text, time, MOST_HITS_A_SECOND));
}

static void take(Probes *probes, const Record *record)
{
    if (record->type == PERF_RECORD_LOST) {
        probes->lost += record_lost_count(record);
        ctf_stream_lose(probes->stream, record_lost_count(record), probes->start,
                        MIN(record->time, probes->end));
        probe_markers_settle(probes->markers, MIN(record->time, probes->end));
    }
    if (record->type != PERF_RECORD_SAMPLE || record->time >= probes->end)
        return;
    ProbeHit hit;
    memcpy(&hit, record->raw, sizeof hit);
    const ProbeSite *site = &g_array_index(probes->plan.sites, ProbeSite, hit.id);
    if (record->time > probes->start)
        probe_markers_add(probes->markers, site, record, &hit);
    count_hit(probes, site->group, record);
}

static void drain(Probes *probes, gint64 horizon)
{
    perf_buffer_set_begin(&probes->set, horizon);
    for (const Record *record; (record = perf_buffer_set_peek(&probes->set));
         perf_buffer_set_pop(&probes->set))
        take(probes, record);
}

void probes_drain(Probes *probes)
{
    if (probes)
        drain(probes, clock_now() - SETTLING_TIME);
}

void probes_stop(Probes *probes, gint64 end)
{
    if (!probes)
        return;
    probes->end = end;
    for (guint i = 0; i < probes->plan.groups->len; i++)
        if (!((const ProbeGroup *)probes->plan.groups->pdata[i])->is_dropped)
            switch_group(probes->plan.groups->pdata[i], PERF_EVENT_IOC_DISABLE);
    drain(probes, G_MAXINT64);
    probe_markers_settle(probes->markers, end);
}

void probes_add_warnings(const Probes *probes, GPtrArray *warnings)
{
    if (!probes)
        return;
    for (guint i = 0; i < probes->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(probes->warnings->pdata[i]));
    for (guint i = 0; i < probes->plan.subjects->len; i++) {
        const Subject *subject = probes->plan.subjects->pdata[i];
        if (subject->cut > 0)
            g_ptr_array_add(
                warnings,
                g_strdup_printf("%" G_GUINT64_FORMAT " spans of %s end at its last call, whose "
                                "return could not be seen. To include that call, build with "
                                "-fno-optimize-sibling-calls.",
                                subject->cut, subject->text));
        /* An attach may come in the middle of a span. */
        if (subject->unmatched > 0 && probes->request.command && probes->lost == 0)
            g_ptr_array_add(warnings,
                            g_strdup_printf("%" G_GUINT64_FORMAT " ends of %s were left out, since "
                                            "no span had begun on their thread.",
                                            subject->unmatched, subject->text));
    }
}
