/* The patterns inefficient-io and paging. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"

typedef struct {
    gint64 waits, waited;
    const TallyEntry *site; /* the costliest */
} Stalls;

static Stalls study(const Diagnosis *diagnosis, WaitKind kind, Tally *sites)
{
    Stalls stalls = {0};
    for (SegmentWalk walk = {.selection = diagnosis->selection}; segment_walk_next(&walk);) {
        if (waits_kind(&diagnosis->waits, walk.thread, walk.index) != kind)
            continue;
        tally_add_example(sites, (TallyKey){{walk.segment->site}}, segment_walk_example(&walk));
        stalls.waits++;
        stalls.waited += walk.time.to - walk.time.from;
    }
    tally_sort(sites);
    stalls.site = stalls.waits > 0 ? tally_entry(sites, 0) : NULL;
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

static void find_io(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_DISK);
    if (!findings_matter(findings, cost.total))
        return;
    g_autoptr(Tally) sites = tally_new();
    Stalls stalls = study(diagnosis, WAIT_DISK, sites);
    if (selection_is_cancelled(diagnosis->selection))
        return;
    g_assert(stalls.site);
    const WaitSite *site = &timeline->sites[stalls.site->key.parts[0]];
    const char *api = timeline_text(timeline, site->api),
               *file = timeline_name(timeline, timeline->objects[cost.subject].name);
    gint64 count, size = measure_requests(diagnosis, &count);
    char *subject =
        timeline->objects[cost.subject].traits & TRAIT_PATH
            ? g_strdup(file)
            : g_strconcat(api, " in ", frame_name(timeline, frames_place(timeline, site->stack)),
                          NULL);
    Finding *finding = findings_add(findings, "inefficient-io", &cost, subject,
                                    advise_on_io(site->api_kind, size));
    finding->thread = stalls.site->longest.thread;
    finding_say(finding, "Threads blocked on files %s, for %s in all, mostly in %s, called at %s.",
                say_count(stalls.waits, "time"), say_time(stalls.waited), api,
                say_place(timeline, site->stack));
    say_requests(finding, count, size);
    finding_say(finding, " Cores stood idle for %s meanwhile.", say_time(cost.total));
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
    g_autoptr(Tally) sites = tally_new();
    Stalls stalls = study(diagnosis, WAIT_PAGING, sites);
    if (selection_is_cancelled(diagnosis->selection))
        return;
    Culprit culprit = culprit_find(diagnosis, USE_PAGING_CODE, USE_PAGING_CODE, 0);
    gboolean mostly_blocks = stalls.site && idle >= code.total;
    guint32 stack =
        mostly_blocks ? timeline->sites[stalls.site->key.parts[0]].stack : culprit.stack;
    gint64 count, size = measure_requests(diagnosis, &count);
    Finding *finding = findings_add(findings, "paging", &cost,
                                    g_strdup(frame_name(timeline, frames_place(timeline, stack))),
                                    advise_on_paging(count, stalls.waits, mostly_blocks));
    finding->thread =
        mostly_blocks ? stalls.site->longest.thread : timeline_reference(timeline, culprit.thread);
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
    find_paging(findings);
}
