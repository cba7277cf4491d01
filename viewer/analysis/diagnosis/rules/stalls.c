/* The patterns inefficient-io, blocking-call and paging. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"

typedef struct {
    gint64 waits, waited;
    const WaitSite *site; /* the costliest of the costliest call; NULL without waits */
    Example longest;      /* there */
    guint32 file;         /* the object with most of that call's time, if it is a real part of it */
} Stalls;

static guint32 find_file(const Timeline *timeline, const Tally *sites, const TallyEntry *call)
{
    g_autoptr(Tally) files = tally_new();
    for (guint i = 0; i < sites->entries->len; i++) {
        const WaitSite *site = &timeline->sites[tally_entry(sites, i)->key.parts[0]];
        if (site->api == call->key.parts[0] &&
            (timeline->objects[site->object].traits & TRAIT_PATH))
            tally_add(files, (TallyKey){{site->object}}, tally_entry(sites, i)->total);
    }
    tally_sort(files);
    return files->entries->len > 0 &&
                   percent_of(tally_entry(files, 0)->total, call->total) > ASIDE_PERCENT
               ? tally_entry(files, 0)->key.parts[0]
               : 0;
}

/* One call has many sites, so the calls are ranked first. */
static Stalls study(const Diagnosis *diagnosis, WaitKind kind)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) sites = tally_new(), calls = tally_new();
    Stalls stalls = {0};
    for (SegmentWalk walk = {.selection = diagnosis->selection}; segment_walk_next(&walk);) {
        if (waits_kind(diagnosis->waits, walk.thread, walk.index) != kind)
            continue;
        tally_add_example(sites, (TallyKey){{walk.segment->site}}, segment_walk_example(&walk));
        tally_add(calls, (TallyKey){{timeline->sites[walk.segment->site].api}},
                  walk.time.to - walk.time.from);
        stalls.waits++;
        stalls.waited += walk.time.to - walk.time.from;
    }
    tally_sort(sites);
    tally_sort(calls);
    for (guint i = 0; !stalls.site && i < sites->entries->len; i++) {
        const WaitSite *site = &timeline->sites[tally_entry(sites, i)->key.parts[0]];
        if (site->api != tally_entry(calls, 0)->key.parts[0])
            continue;
        stalls.site = site;
        stalls.longest = tally_entry(sites, i)->longest;
        stalls.file = find_file(timeline, sites, tally_entry(calls, 0));
    }
    return stalls;
}

/* Returns the mean size of the shown threads' requests, or 0 if there are none. */
static gint64 measure_requests(const Diagnosis *diagnosis, gint64 *count)
{
    const Timeline *timeline = diagnosis->timeline;
    gint64 bytes = 0;
    *count = 0;
    for (const DiskRequest *request = timeline->disk_requests;
         request < timeline->disk_requests + timeline->disk_request_count; request++) {
        if (request->thread && diagnosis->selection->is_shown[request->thread - 1] &&
            selection_clip(diagnosis->selection, &(Interval){request->start, request->start})) {
            bytes += request->bytes;
            ++*count;
        }
    }
    return bytes / MAX(*count, 1);
}

static void say_requests(Finding *finding, gint64 count, gint64 size)
{
    g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GString) plain = g_string_new(amount);
    g_string_replace(plain, "\xc2\xa0", " ", 0);
    if (count > 0)
        finding_say(finding, " The disks got %s, of %s on average.", say_count(count, "request"),
                    plain->str);
}

static const char *advise_on_io(ApiKind api, gint64 size)
{
    if (api == API_SYNC)
        return "Sync less often: gather many writes for each fsync, or leave syncing to a thread "
               "that nobody waits for.";
    if (size > 0 && size < SMALL_REQUEST_BYTES)
        return "Read and write in larger blocks, through the page cache if you can, and keep "
               "several requests in flight.";
    return "Overlap the I/O with the computing: read ahead and write behind in a thread of its "
           "own, or with io_uring.";
}

static char *name_call(const Timeline *timeline, const WaitSite *site)
{
    return g_strconcat(timeline_text(timeline, site->api), " in ",
                       frame_name(timeline, frames_place(timeline, site->stack)), NULL);
}

static void find_io(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_DISK),
            code = ledger_sum(&diagnosis->ledger, USE_DISK_CODE);
    account_add(&cost, &code);
    if (!findings_matter(findings, cost.total))
        return;
    Stalls stalls = study(diagnosis, WAIT_DISK);
    if (!stalls.site)
        return;
    const WaitSite *site = stalls.site;
    const char *api = timeline_text(timeline, site->api);
    gint64 count, size = measure_requests(diagnosis, &count);
    Finding *finding = findings_add(
        findings, "inefficient-io", &cost,
        stalls.file ? g_strdup(timeline_name(timeline, timeline->objects[stalls.file].name))
                    : name_call(timeline, site),
        advise_on_io(site->api_kind, size));
    finding_bound_gain(finding, diagnosis,
                       code.total > 0 ? timeline_thread(timeline, stalls.longest.thread) : NULL);
    finding->thread = stalls.longest.thread;
    finding->example = stalls.longest;
    finding->stack = site->stack;
    finding->report = "blocking --state io";
    finding_say(finding, "Threads blocked on files %s, for %s in all, mostly in %s, called at %s.",
                say_count(stalls.waits, "time"), say_time(stalls.waited), api,
                say_place(timeline, site->stack));
    say_requests(finding, count, size);
    finding_say(finding, " Cores stood idle for %s meanwhile", say_time(cost.total - code.total));
    if (code.total > 0)
        finding_say(finding, ", and the kernel worked on syncs for %s", say_time(code.total));
    finding_say(finding, ".");
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_blocking_calls(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_BLOCKING);
    Stalls stalls =
        findings_matter(findings, cost.total) ? study(diagnosis, WAIT_BLOCKING) : (Stalls){0};
    if (!stalls.site)
        return;
    Finding *finding =
        findings_add(findings, "blocking-call", &cost, name_call(timeline, stalls.site),
                     "Await the runtime's own form of this call, or move it to a thread that may "
                     "block, as spawn_blocking and asyncio.to_thread do.");
    finding_bound_gain(finding, diagnosis, NULL);
    finding->thread = stalls.longest.thread;
    finding->example = stalls.longest;
    finding->stack = stalls.site->stack;
    finding->report = "blocking";
    finding_say(finding,
                "Tasks of an async runtime blocked their thread %s, for %s in all, mostly in %s, "
                "called at %s. No other task can run on that thread meanwhile.",
                say_count(stalls.waits, "time"), say_time(stalls.waited),
                timeline_text(timeline, stalls.site->api), say_place(timeline, stalls.site->stack));
    finding_name_phase(finding, diagnosis, &cost);
}

static const char *advise_on_paging(gint64 requests, gint64 waits, gboolean mostly_blocks)
{
    if (waits > 0 && percent_of(requests, waits) > MAJOR_FAULT_PERCENT)
        return "Touch memory in order, ask for it ahead with madvise(MADV_WILLNEED) or "
               "MAP_POPULATE, or make the working set fit in memory.";
    if (mostly_blocks)
        return "The threads queue for their process's address space. Map and unmap less: keep "
               "buffers and use them again.";
    return "Each fresh page costs a fault. Keep buffers and use them again, or ask for huge pages "
           "with madvise(MADV_HUGEPAGE).";
}

static void find_paging(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_PAGING),
            code = ledger_sum(&diagnosis->ledger, USE_PAGING_CODE);
    gint64 idle = cost.total;
    account_add(&cost, &code);
    if (!findings_matter(findings, cost.total))
        return;
    Stalls stalls = study(diagnosis, WAIT_PAGING);
    if (selection_is_cancelled(diagnosis->selection))
        return;
    Culprit culprit = culprit_find(diagnosis, USE_PAGING_CODE, USE_PAGING_CODE, 0);
    gboolean mostly_blocks = stalls.site && idle >= code.total;
    guint32 stack = mostly_blocks ? stalls.site->stack : culprit.stack;
    gint64 count, size = measure_requests(diagnosis, &count);
    Finding *finding = findings_add(findings, "paging", &cost,
                                    g_strdup(frame_name(timeline, frames_place(timeline, stack))),
                                    advise_on_paging(count, stalls.waits, mostly_blocks));
    finding->thread =
        mostly_blocks ? stalls.longest.thread : timeline_reference(timeline, culprit.thread);
    finding->stack = stack;
    finding->report = mostly_blocks ? "blocking --state memory" : "execution";
    if (code.total > 0)
        finding_say(finding, "The kernel worked on page faults for %s. ", say_time(code.total));
    if (stalls.waits > 0)
        finding_say(finding, "Threads blocked on memory %s, which left cores idle for %s. ",
                    say_count(stalls.waits, "time"), say_time(idle));
    finding_say(finding, "Most of it is at %s.", say_place(timeline, stack));
    say_requests(finding, count, size);
    finding_name_phase(finding, diagnosis, &cost);
}

void find_stalls(Findings *findings)
{
    find_io(findings);
    find_blocking_calls(findings);
    find_paging(findings);
}
