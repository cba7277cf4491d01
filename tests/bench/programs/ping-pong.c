/*
 * ping-pong ROUNDS [DEPTH]: two threads on one CPU pass a byte to and fro, and do little but
 * switch. Each does so below DEPTH more frames.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static int there[2], back[2];
static long rounds, depth;

static long echo(void)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return 0;
}

static long serve(void)
{
    char byte = 0;
    for (long left = rounds; left > 0; left--)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    return close(there[1]);
}

/* Each frame has some locals, as real ones do. */
__attribute__((noinline)) static long descend(long frames, long (*play)(void))
{
    volatile long locals[8] = {frames};
    return (frames > 1 ? descend(frames - 1, play) : play()) + locals[1];
}

static void *start_partner(void *unused)
{
    descend(depth, echo);
    return unused;
}

int main(int argc, char **argv)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t partner;
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    depth = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (rounds < 1 || sched_setaffinity(0, sizeof one, &one) < 0 || pipe(there) < 0 ||
        pipe(back) < 0 || pthread_create(&partner, NULL, start_partner, NULL) != 0)
        return 1;
    return descend(depth, serve) != 0 || pthread_join(partner, NULL) != 0;
}
