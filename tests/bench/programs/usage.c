/* usage PROGRAM [ARG...]: runs it, and prints its CPU time in microseconds and its switches. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long microseconds(struct timeval time)
{
    return time.tv_sec * 1000000 + time.tv_usec;
}

int main(int argc, char **argv)
{
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 2 || posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0)
        return 1;
    printf("%ld %ld\n", microseconds(usage.ru_utime) + microseconds(usage.ru_stime),
           usage.ru_nvcsw + usage.ru_nivcsw);
    return status != 0;
}
