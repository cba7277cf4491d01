/* children MODE [NUMBER]: ways to make processes with markers. A marker's text is its pid. */
#include <cvmarkers.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void mark(void)
{
    cv_span_leave(cv_span_enter(NULL, "%d", (int)getpid()));
}

static void check(bool is_done)
{
    if (!is_done) {
        perror("children");
        exit(1);
    }
}

static void reap(void)
{
    for (int status; wait(&status) > 0;)
        check(status == 0);
}

static void mark_in_child(pid_t child)
{
    check(child >= 0);
    if (child == 0) {
        mark();
        _exit(0);
    }
    reap();
}

static void fork_without_handlers(int unused)
{
    (void)unused;
    mark();
    mark_in_child(_Fork());
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        mark_in_child(_Fork());
    mark_in_child(child);
}

/* All are alive at once. */
static void fork_at_once(int count)
{
    int ends[2];
    check(pipe(ends) == 0);
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        check(child >= 0);
        if (child == 0) {
            mark();
            close(ends[1]);
            _exit((int)read(ends[0], &(char){0}, 1));
        }
    }
    close(ends[1]);
    reap();
}

static void fork_as_user(int uid)
{
    check(setgroups(0, NULL) == 0 && setgid(uid) == 0 && setuid(uid) == 0);
    mark();
    mark_in_child(fork());
}

static void fork_as_effective_user(int uid)
{
    check(seteuid(uid) == 0);
    mark_in_child(fork());
}

static pid_t fork_with_limit(int descriptors)
{
    check(setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors, descriptors}) == 0);
    return fork();
}

static void fork_without_descriptors(int limit)
{
    mark_in_child(fork_with_limit(limit));
}

static void flood_in_child(int limit)
{
    if (fork_with_limit(limit) == 0)
        for (;;)
            mark();
    wait(NULL);
}

static void linger_in_child(int limit)
{
    if (fork_with_limit(limit) == 0) {
        dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
        pause();
    }
    wait(NULL);
}

static void fork_in_new_root(int unused)
{
    (void)unused;
    check(chroot(".") == 0);
    mark_in_child(fork());
}

/* As a server does to make room for its title. */
static void fork_without_environment(int unused)
{
    (void)unused;
    for (char **variable = environ; *variable; variable++)
        memset(*variable, 0, strlen(*variable));
    mark_in_child(fork());
}

static void mark_once(int unused)
{
    (void)unused;
    mark();
}

static void stay_silent(int unused)
{
    (void)unused;
    check(system("true") == 0);
}

static void mark_until_input_ends(int unused)
{
    (void)unused;
    mark();
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        mark();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int number);
    } modes[] = {
        {"raw", fork_without_handlers},
        {"burst", fork_at_once},
        {"user", fork_as_user},
        {"effective-user", fork_as_effective_user},
        {"descriptors", fork_without_descriptors},
        {"floods", flood_in_child},
        {"lingers", linger_in_child},
        {"new-root", fork_in_new_root},
        {"title", fork_without_environment},
        {"once", mark_once},
        {"silent", stay_silent},
        {"waits", mark_until_input_ends},
    };
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
            /* LeakSanitizer would need descriptors, /proc and its first user. */
            _exit(0);
        }
    return 2;
}
