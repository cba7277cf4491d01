/*
 * A sound program with a thread for each core, which another process takes the cores from. That
 * rival must be started apart, or it would be recorded as a part of the program:
 *
 *     examples/patterns/cpu-competition --rival 5 &
 *     cvviz run -- examples/patterns/cpu-competition
 *
 * The rival is called "nightly-backup", and ends after SECONDS (10 by default).
 *
 * Nothing in the program can mend this, so --fixed changes only the rival: with --rival --fixed it
 * runs at idle priority. Start both from one shell, since Linux may share the cores out between
 * sessions and control groups before it looks at priorities.
 */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "example.h"

enum { BLOCKS_PER_CORE = 100, BLOCK_SIZE = 1000000, RIVAL_SECONDS = 10 };

static const char rival_name[] = "nightly-backup";
static double rival_deadline;
static atomic_int next_block;
static atomic_ulong checksum;

NAMED static unsigned long hash_block(unsigned long state)
{
    for (int i = 0; i < BLOCK_SIZE; i++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
    return state;
}

static void *hash_blocks(void *argument)
{
    const struct worker *worker = argument;
    for (int block = next_block++; block < BLOCKS_PER_CORE * worker->count; block = next_block++)
        checksum ^= hash_block(block);
    return NULL;
}

static void *hash_until_deadline(void *unused)
{
    while (example_now() < rival_deadline)
        checksum ^= hash_block(next_block++);
    return unused;
}

static void be_the_rival(void)
{
    rival_deadline = example_now() + example_count(RIVAL_SECONDS);
    prctl(PR_SET_NAME, rival_name);
    if (example_has("--fixed"))
        example_require(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) == 0,
                        "take idle priority");
    struct worker *team = team_start("backup", 2 * example_cores(), hash_until_deadline);
    printf("%s is running\n", rival_name);
    fflush(stdout);
    team_join(team);
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed] [--rival] [SECONDS]");
    if (example_has("--rival")) {
        be_the_rival();
        return 0;
    }
    team_run("worker", example_cores(), hash_blocks);
    printf("Checksum %lx\n", (unsigned long)checksum);
    return 0;
}
