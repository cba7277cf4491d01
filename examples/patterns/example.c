#include "example.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_COUNT = 1024, THREAD_NAME_SIZE = 16 };

static char **arguments;
static const char *grammar, *operand;

static _Noreturn void exit_with_usage(void)
{
    fprintf(stderr, "usage: %s %s\n", program_invocation_short_name, grammar);
    exit(2);
}

static bool is_option(const char *word)
{
    char bracketed[64];
    snprintf(bracketed, sizeof bracketed, "[%s]", word);
    return word[0] == '-' && strstr(grammar, bracketed);
}

void example_parse(int argc, char **argv, const char *usage)
{
    arguments = argv + 1;
    grammar = usage;
    for (int i = 1; i < argc; i++) {
        if (is_option(argv[i]))
            continue;
        if (argv[i][0] == '-' || operand || !strpbrk(usage, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
            exit_with_usage();
        operand = argv[i];
    }
}

bool example_has(const char *option)
{
    for (char **word = arguments; *word; word++)
        if (strcmp(*word, option) == 0)
            return true;
    return false;
}

const char *example_operand(const char *otherwise)
{
    return operand ? operand : otherwise;
}

int example_count(int otherwise)
{
    if (!operand)
        return otherwise;
    char *end;
    long count = strtol(operand, &end, 10);
    if (*end != '\0' || count < 1 || count > MAX_COUNT)
        exit_with_usage();
    return (int)count;
}

int example_cores(void)
{
    cpu_set_t allowed;
    example_require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "count the cores");
    return CPU_COUNT(&allowed);
}

double example_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

pthread_t thread_start(const char *name, void *(*start)(void *), void *argument)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, start, argument);
    example_require(errno == 0, "start a thread");
    /* Naming it from here needs no wrapper, so `start` stays the root of the thread's stacks. */
    pthread_setname_np(thread, name);
    return thread;
}

struct worker *team_start(const char *name, int count, void *(*start)(void *))
{
    struct worker *team = calloc(count, sizeof *team);
    example_require(team != NULL, "allocate a team");
    for (int i = 0; i < count; i++) {
        char numbered[2 * THREAD_NAME_SIZE];
        snprintf(numbered, sizeof numbered, "%s %d", name, i);
        numbered[THREAD_NAME_SIZE - 1] = '\0';
        team[i] = (struct worker){.index = i, .count = count};
        team[i].thread = thread_start(numbered, start, &team[i]);
    }
    return team;
}

void team_join(struct worker *team)
{
    for (int i = 0; i < team->count; i++)
        pthread_join(team[i].thread, NULL);
    free(team);
}

void team_run(const char *name, int count, void *(*start)(void *))
{
    team_join(team_start(name, count, start));
}
