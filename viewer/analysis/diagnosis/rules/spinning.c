/* The pattern spin-wait. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"

void find_spinning(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_SPIN);
    if (!findings_matter(findings, cost.total))
        return;
    Culprit culprit = culprit_find(diagnosis, USE_SPIN, USE_SPIN, 0);
    const Frame *place = frames_place(timeline, culprit.stack);
    Finding *finding = findings_add(
        findings, "spin-wait", &cost, g_strdup(frame_name(timeline, place)),
        "Block instead, on a mutex, condition or futex, perhaps after a short spin. If it is a "
        "lock, also hold it for less time: blocking alone frees the cores but adds no speed. If it "
        "is a barrier, even out the work before it.");
    finding->thread = timeline_reference(timeline, culprit.thread);
    finding->stack = culprit.stack;
    finding->report = "execution";
    /* Whether anything waits for the spinners is not known. */
    finding->gain = NO_GAIN;
    const char *api = timeline_name(timeline, frames_api(timeline, culprit.stack)->function);
    const Frame *call = frames_library_call(timeline, culprit.stack);
    api = *api || !call ? api : frame_name(timeline, call);
    finding_say(finding, "%.0f%% of the time on the cores, %s, was spinning, mostly in %s%s at %s.",
                percent_of(cost.total, diagnosis->execution), say_time(cost.total),
                *api ? api : "a loop around a pause", *api ? ", called" : "",
                say_place(timeline, culprit.stack));
    finding_name_phase(finding, diagnosis, &cost);
}
