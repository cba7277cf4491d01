/*
 * A toy weather model on a pool of workers, marked up for cvviz.
 *
 *     cvviz run -- examples/weather [WORKERS [ITERATIONS]]
 *
 * An iteration is an hour, in four phases. Each worker takes a band of the map, and a phase begins
 * when all have finished the one before. The first band has the daylight and so twice the solar
 * work: the timeline shows the other workers waiting for it.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include <cvmarkers.h>

enum { CELLS = 1 << 15, STEPS = 60, MAX_WORKERS = 256, MAX_ITERATIONS = 1000000 };
enum { CATEGORY_SIMULATION, CATEGORY_GROUND, CATEGORY_ATMOSPHERE };

struct worker {
    pthread_t thread;
    int index, first_cell, end_cell;
};

static double sunlight[CELLS], temperature[CELLS], pressure[CELLS], rain[CELLS];
static cv_series *simulation, *ground, *atmosphere;
static int worker_count = 2, iteration_count = 2;

/* The workers and the main thread meet here before and after each phase. */
static pthread_barrier_t meeting;

/* Stands in for physics: moves `value` towards `target` in many small steps. */
static double relax(double value, double target, int steps)
{
    for (int i = 0; i < steps; i++)
        value += 0.05 * sin(target - value);
    return value;
}

static void update_solar_input(const struct worker *worker, int hour)
{
    cv_span span =
        cv_span_enter_ex(ground, CV_IMPORTANCE_NORMAL, CATEGORY_GROUND, "Updating Solar Input");
    int steps = worker->index == 0 ? 2 * STEPS : STEPS;
    for (int cell = worker->first_cell; cell < worker->end_cell; cell++)
        sunlight[cell] = relax(sunlight[cell], cos(hour / 4.0 + (double)cell / CELLS), steps);
    cv_span_leave(span);
}

static void calculate_ground_temperature(const struct worker *worker, int hour)
{
    (void)hour;
    cv_span span = cv_span_enter_ex(ground, CV_IMPORTANCE_HIGH, CATEGORY_GROUND,
                                    "Calculating Ground Temperature");
    for (int cell = worker->first_cell; cell < worker->end_cell; cell++)
        temperature[cell] = relax(temperature[cell], sunlight[cell], STEPS);
    cv_span_leave(span);
}

static void update_atmospheric_pressure(const struct worker *worker, int hour)
{
    (void)hour;
    cv_span span = cv_span_enter_ex(atmosphere, CV_IMPORTANCE_NORMAL, CATEGORY_ATMOSPHERE,
                                    "Updating Atmospheric Pressure");
    for (int cell = worker->first_cell; cell < worker->end_cell; cell++)
        pressure[cell] = relax(pressure[cell], 1 - temperature[(cell + 1) % CELLS], STEPS);
    cv_span_leave(span);
}

static void calculate_precipitation(const struct worker *worker, int hour)
{
    cv_span span = cv_span_enter_ex(atmosphere, CV_IMPORTANCE_NORMAL, CATEGORY_ATMOSPHERE,
                                    "Calculating Precipitation");
    int storm_cell = hour == iteration_count - 1 ? CELLS * 3 / 4 : -1;
    for (int cell = worker->first_cell; cell < worker->end_cell; cell++) {
        rain[cell] = relax(rain[cell], 1 - pressure[cell], STEPS);
        if (cell == storm_cell)
            cv_alert(atmosphere, "Storm warning in cell %d", cell);
    }
    cv_span_leave(span);
}

static void (*const phases[])(const struct worker *worker, int hour) = {
    update_solar_input,
    calculate_ground_temperature,
    update_atmospheric_pressure,
    calculate_precipitation,
};

enum { PHASES = sizeof phases / sizeof *phases };

static void *work(void *argument)
{
    const struct worker *worker = argument;
    char name[32];
    snprintf(name, sizeof name, "worker %d", worker->index);
    prctl(PR_SET_NAME, name);

    for (int hour = 0; hour < iteration_count; hour++) {
        for (int phase = 0; phase < PHASES; phase++) {
            pthread_barrier_wait(&meeting);
            phases[phase](worker, hour);
            pthread_barrier_wait(&meeting);
        }
    }
    return NULL;
}

static void direct(void)
{
    /* The first hour only warms the model up, and the second gives the first real forecast. */
    static const cv_importance first_hours[] = {CV_IMPORTANCE_LOW, CV_IMPORTANCE_CRITICAL};

    for (int hour = 0; hour < iteration_count; hour++) {
        cv_flag_ex(simulation, hour < 2 ? first_hours[hour] : CV_IMPORTANCE_NORMAL,
                   CATEGORY_SIMULATION, "Iteration %d: time = %02d:00", hour, hour % 24);
        for (int phase = 0; phase < PHASES; phase++) {
            pthread_barrier_wait(&meeting);
            pthread_barrier_wait(&meeting);
        }
    }
}

static void simulate(void)
{
    static struct worker workers[MAX_WORKERS];
    pthread_barrier_init(&meeting, NULL, worker_count + 1);
    for (int i = 0; i < worker_count; i++) {
        workers[i] = (struct worker){.index = i,
                                     .first_cell = CELLS * i / worker_count,
                                     .end_cell = CELLS * (i + 1) / worker_count};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            fprintf(stderr, "weather: cannot start worker %d; try fewer workers\n", i);
            exit(1);
        }
    }
    direct();
    for (int i = 0; i < worker_count; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&meeting);
}

static bool parse_count(const char *text, int most, int *count)
{
    char *end;
    long value = strtol(text, &end, 10);
    *count = (int)value;
    return *end == '\0' && value >= 1 && value <= most;
}

int main(int argc, char **argv)
{
    if (argc > 3 || (argc > 1 && !parse_count(argv[1], MAX_WORKERS, &worker_count)) ||
        (argc > 2 && !parse_count(argv[2], MAX_ITERATIONS, &iteration_count))) {
        fprintf(stderr, "usage: weather [WORKERS (1 to %d) [ITERATIONS]]\n", MAX_WORKERS);
        return 2;
    }

    cv_writer *writer = cv_writer_create("9f34bddd-eae4-40c9-b668-91d78fc0b316", "WeatherApp");
    simulation = cv_series_create(writer, "Simulation");
    ground = cv_series_create(writer, "Ground");
    atmosphere = cv_series_create(writer, "Atmosphere");

    simulate();

    double total = 0;
    for (int cell = 0; cell < CELLS; cell++)
        total += rain[cell];
    printf("Mean rainfall after %d h: %.3f mm\n", iteration_count, total / CELLS);

    cv_series_destroy(atmosphere);
    cv_series_destroy(ground);
    cv_series_destroy(simulation);
    cv_writer_destroy(writer);
    return 0;
}
