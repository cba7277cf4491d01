/* spans KIND THREADS COUNT [PACE]: our loops, and those that they are compared with. */
#include <string.h>

#include <cvmarkers.h>

#include "libcvmarkers/processor.h"
#include "loop.h"

static cv_series *series;

static void empty(long count)
{
    for (long i = 0; i < count; i++)
        LOOP_BODY();
}

static void counter(long count)
{
    for (long i = 0; i < count; i++) {
        cv_cycles();
        LOOP_BODY();
        cv_cycles();
    }
}

static void constant(long count)
{
    for (long i = 0; i < count; i++) {
        cv_span span = cv_span_enter(series, "work");
        LOOP_BODY();
        cv_span_leave(span);
    }
}

static void formatted(long count)
{
    for (long i = 0; i < count; i++) {
        cv_span span = cv_span_enter(series, "item %ld of %ld", i, count);
        LOOP_BODY();
        cv_span_leave(span);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } kinds[] = {
        {"empty", empty}, {"counter", counter}, {"constant", constant}, {"formatted", formatted}};
    series = cv_series_create(cv_writer_create(NULL, "Bench"), "Loop");
    for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            return loop_main(argc - 1, argv + 1, kinds[i].run);
    fputs("expected empty, counter, constant or formatted\n", stderr);
    return 2;
}
