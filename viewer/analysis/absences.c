#include "absences.h"

const char *absence_of_scheduler(const Recording *recording)
{
    return recording->timeline->facts->has_scheduler
               ? NULL
               : "This recording has no scheduler events, so this is unknown.";
}

const char *absence_of_samples(const Recording *recording)
{
    const Manifest *manifest = recording->manifest;
    if (recording->timeline->sample_count > 0)
        return NULL;
    if (!manifest)
        return "This trace has no execution samples, so where its threads ran is unknown.";
    return manifest->frequency == 0
               ? "This recording has no execution samples, so where its threads ran is unknown. "
                 "They need the level full or process, and a --frequency above 0."
               : "No execution sample was taken, so where the threads ran is unknown.";
}

const char *absence_of_disks(const Recording *recording)
{
    const Timeline *timeline = recording->timeline;
    if (timeline_estimates(timeline))
        return "This capture level sees no disks. The waits for files are in report blocking.";
    if (!recording->manifest && timeline->facts->has_scheduler && timeline->disk_request_count == 0)
        return "This trace has no block events, so its disk requests are unknown.";
    return absence_of_scheduler(recording);
}

const char *absence_of_locks(const Recording *recording)
{
    const Timeline *timeline = recording->timeline;
    if (!recording->manifest && timeline->facts->has_scheduler && timeline->object_count <= 1)
        return "This trace does not say what its threads waited for, so its locks are unknown.";
    return absence_of_scheduler(recording);
}

const char *absence_of_others(const Recording *recording)
{
    return timeline_estimates(recording->timeline)
               ? "This capture level sees no other processes, so they are not named here."
               : absence_of_scheduler(recording);
}
