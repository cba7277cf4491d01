/* ping-pong ROUNDS: two threads on one CPU pass a byte to and fro, and do little but switch. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t partner;
    if (argc != 2 || sched_setaffinity(0, sizeof one, &one) < 0 || pipe(there) < 0 ||
        pipe(back) < 0 || pthread_create(&partner, NULL, echo, NULL) != 0)
        return 1;
    char byte = 0;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    close(there[1]);
    return pthread_join(partner, NULL);
}
