/*
 * Sensors write each reading to a journal by itself, and wait for it to reach the disk.
 *
 * With --fixed they write in large batches, and the journal is flushed once.
 *
 * It runs for a set time whatever the disk's speed, so compare the counts that it prints. DIRECTORY
 * must be on a disk and not in memory, as /tmp may be.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cvmarkers.h>

#include "example.h"

enum { BATCH = 8192, FILTER_STEPS = 5000 };

static int journal;
static double deadline;
static atomic_long readings_saved;

NAMED static unsigned long take_reading(unsigned long value)
{
    for (int i = 0; i < FILTER_STEPS; i++)
        value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return value;
}

NAMED static void append_readings(const unsigned long *readings, int count)
{
    ssize_t size = count * (ssize_t)sizeof *readings;
    example_require(write(journal, readings, size) == size, "write to the journal");
    readings_saved += count;
}

NAMED static void flush_journal(void)
{
    example_require(fdatasync(journal) == 0, "flush the journal");
}

static void *log_one_by_one(void *unused)
{
    for (unsigned long reading = 0; example_now() < deadline;) {
        reading = take_reading(reading);
        append_readings(&reading, 1);
        flush_journal();
    }
    return unused;
}

static void *log_in_batches(void *unused)
{
    static _Thread_local unsigned long batch[BATCH];
    unsigned long reading = 0;
    while (example_now() < deadline) {
        int count = 0;
        while (count < BATCH && example_now() < deadline)
            batch[count++] = reading = take_reading(reading);
        append_readings(batch, count);
    }
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed] [DIRECTORY]");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sensor-journal-XXXXXX", example_operand("."));
    journal = mkostemp(path, O_APPEND);
    example_require(journal >= 0, "create the journal");

    cv_span phase = cv_scenario_enter("Logging readings");
    deadline = example_now() + 0.8;
    team_run("sensor", example_cores(), example_has("--fixed") ? log_in_batches : log_one_by_one);
    flush_journal();
    cv_span_leave(phase);

    close(journal);
    unlink(path);
    printf("Saved %ld readings\n", (long)readings_saved);
    return 0;
}
