/*
 * Each worker draws an equal band of the Mandelbrot set, but the rows near the axis cost by far the
 * most. The others finish early and block at a barrier until the frame is done. With --spin they
 * spin there, and with --exit each frame has its own threads, which exit.
 *
 * With --fixed a worker takes the next row whenever it is free.
 */
#include <stdatomic.h>
#include <stdio.h>

#include <cvmarkers.h>

#include "example.h"

enum { FRAMES = 5, WIDTH = 400, ROWS_PER_CORE = 100, MAX_ITERATIONS = 1300 };

static int height, current_frame;
static bool fixed, spins;
static pthread_barrier_t frame_barrier;
static atomic_int next_row[FRAMES], arrivals[FRAMES];
static atomic_long points_inside;

NAMED static void render_row(int row)
{
    double y = 1.4 * row / height;
    int inside = 0;
    for (int column = 0; column < WIDTH; column++) {
        double x = 2.5 * column / WIDTH - 2, real = 0, imaginary = 0;
        int i = 0;
        for (; i < MAX_ITERATIONS && real * real + imaginary * imaginary < 4; i++) {
            double next = real * real - imaginary * imaginary + x;
            imaginary = 2 * real * imaginary + y;
            real = next;
        }
        inside += i == MAX_ITERATIONS;
    }
    points_inside += inside;
}

static void render_share(const struct worker *worker, int frame)
{
    if (fixed) {
        for (int row = next_row[frame]++; row < height; row = next_row[frame]++)
            render_row(row);
    } else {
        for (int row = 0; row < ROWS_PER_CORE; row++)
            render_row(worker->index * ROWS_PER_CORE + row);
    }
}

NAMED static void spin_at_barrier(int frame, int count)
{
    arrivals[frame]++;
    while (arrivals[frame] < count)
        CPU_RELAX();
}

static void *render_all_frames(void *worker)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        render_share(worker, frame);
        if (spins)
            spin_at_barrier(frame, ((struct worker *)worker)->count);
        else
            pthread_barrier_wait(&frame_barrier);
    }
    return NULL;
}

static void *render_one_frame(void *worker)
{
    render_share(worker, current_frame);
    return NULL;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed] [--exit] [--spin]");
    fixed = example_has("--fixed");
    spins = example_has("--spin");
    int cores = example_cores();
    height = cores * ROWS_PER_CORE;
    pthread_barrier_init(&frame_barrier, NULL, cores);

    cv_span phase = cv_scenario_enter("Rendering frames");
    if (example_has("--exit")) {
        for (current_frame = 0; current_frame < FRAMES; current_frame++)
            team_run("worker", cores, render_one_frame);
    } else {
        team_run("worker", cores, render_all_frames);
    }
    cv_span_leave(phase);
    printf("%ld points are in the set\n", (long)points_inside / FRAMES);
    return 0;
}
