/*
 * Runs a command under a seccomp filter that refuses perf_event_open, as Docker's does. With --bpf
 * first, it refuses bpf in its place.
 */
#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int refuses_bpf = argc > 2 && strcmp(argv[1], "--bpf") == 0;
    argv += refuses_bpf;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (argc < 2 || !filter ||
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM),
                         refuses_bpf ? SCMP_SYS(bpf) : SCMP_SYS(perf_event_open), 0) < 0 ||
        seccomp_load(filter) < 0)
        errx(2, "cannot install the filter");
    execvp(argv[1], argv + 1);
    err(127, "%s", argv[1]);
}
