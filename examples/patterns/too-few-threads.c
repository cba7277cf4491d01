/*
 * The blocks are independent and plenty, but the pool has a thread for only every second core.
 *
 * With --fixed it has one for each core.
 */
#include <stdatomic.h>
#include <stdio.h>

#include "example.h"

enum { BLOCKS_PER_CORE = 160, BLOCK_SIZE = 1000000 };

static int block_count;
static atomic_int next_block;
static atomic_ulong checksum;

NAMED static unsigned long encode_block(unsigned long state)
{
    for (int i = 0; i < BLOCK_SIZE; i++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
    return state;
}

static void *encode_blocks(void *unused)
{
    for (int block = next_block++; block < block_count; block = next_block++)
        checksum ^= encode_block(block);
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    int cores = example_cores();
    block_count = BLOCKS_PER_CORE * cores;
    team_run("encoder", example_has("--fixed") || cores == 1 ? cores : cores / 2, encode_blocks);
    printf("Encoded %d blocks, checksum %lx\n", block_count, (unsigned long)checksum);
    return 0;
}
