/*
 * The sanitizers' options. They are linked in, since variables would not outlast sudo or env -i.
 * IS_TOOL is 1 for our own programs, and 0 for what runs in a host.
 */
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default")))
#define LOG "log_path=" REPORTS "/report:log_exe_name=1:"

/* A failed assertion is a report too. With the usual quarantine, all memory is fresh and slow. */
#define TOOL_OPTIONS "handle_abort=1:handle_sigill=1:quarantine_size_mb=16"

/* A host may crash on purpose, and the search for leaks would add a process to its recording. */
#define HOST_OPTIONS                                                                               \
    "verify_asan_link_order=0:detect_leaks=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0"

HOOK const char *__asan_default_options(void)
{
    return IS_TOOL ? LOG TOOL_OPTIONS : LOG HOST_OPTIONS;
}

/* gcc's second runtime prints to standard error whatever it is told. Its summary is logged. */
HOOK const char *__ubsan_default_options(void);
HOOK const char *__ubsan_default_options(void)
{
    return LOG "print_summary=1:report_error_type=1:print_stacktrace=1";
}

#if IS_TOOL
HOOK const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

/* glibc's newlocale() loses its copy of LOCPATH. */
HOOK const char *__lsan_default_suppressions(void)
{
    return "leak:argz_add_sep";
}

/* LeakSanitizer finds the threads in /proc, by our own id, and stops them with ptrace(). */
HOOK int __lsan_is_turned_off(void)
{
    char status[4096] = "", own[64];
    FILE *file = fopen("/proc/self/status", "re");
    if (file) {
        status[fread(status, 1, sizeof status - 1, file)] = '\0';
        fclose(file);
    }
    snprintf(own, sizeof own, "\nNSpid:\t%d\n", getpid());
    return !strstr(status, own) || !strstr(status, "\nTracerPid:\t0\n");
}
#endif
