/* What the pattern examples share: their command line, the core count and named threads. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <pthread.h>
#include <stdbool.h>

/* Keeps a function whole and under its own name, so that it is easy to find in a report. */
#if __has_attribute(noipa)
#define NAMED __attribute__((noipa))
#else
#define NAMED __attribute__((noinline))
#endif

/*
 * Takes the command line, or exits with the usage. `usage` is also the grammar: each option is
 * written "[--option]", and a word in capitals allows one operand.
 */
void example_parse(int argc, char **argv, const char *usage);
bool example_has(const char *option);
const char *example_operand(const char *otherwise);

/* The operand as a number from 1 to 1024. Any other operand exits with the usage. */
int example_count(int otherwise);

/* The cores that this process may run on. */
int example_cores(void);

/* Seconds on the monotonic clock. */
double example_now(void);

/* Unless `succeeded`, exits with "cannot ACTION" and errno's text. */
static inline void example_require(bool succeeded, const char *action)
{
    if (!succeeded)
        err(1, "cannot %s", action);
}

/* One of a team of `count` threads. Its start function gets this as its argument. */
struct worker {
    pthread_t thread;
    int index, count;
};

/* Starts threads called "NAME 0", "NAME 1" and so on. team_join() frees the result. */
struct worker *team_start(const char *name, int count, void *(*start)(void *));
void team_join(struct worker *team);
void team_run(const char *name, int count, void *(*start)(void *));

pthread_t thread_start(const char *name, void *(*start)(void *), void *argument);

/* Tells the processor that this is a spin loop. */
#if defined(__x86_64__) || defined(__i386__)
#define CPU_RELAX() __asm__ volatile("pause")
#elif defined(__aarch64__)
#define CPU_RELAX() __asm__ volatile("yield")
#else
#define CPU_RELAX() __asm__ volatile("")
#endif

#endif
