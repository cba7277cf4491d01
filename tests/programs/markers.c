/* Uses the library in the way that its first argument names. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cvmarkers.h>

static cv_series *series;
static long count;
static const char *operand;

static void *leave_span(void *span)
{
    cv_span_leave(*(cv_span *)span);
    return NULL;
}

static void run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    pthread_join(thread, NULL);
}

static void shapes(void)
{
    cv_span scenario = cv_scenario_enter("phase %d", 1);
    {
        CV_SPAN_SCOPE(series, "outer");
        CV_SPAN_SCOPE(series, "inner");
    }
    cv_span first = cv_span_enter(series, "first");
    cv_span second = cv_span_enter(series, "second");
    cv_span_leave(first);
    cv_span_leave(second);
    cv_span handed = cv_span_enter(series, "handed over");
    run_thread(leave_span, &handed);
    (void)cv_span_enter(series, "never left");
    cv_span_leave((cv_span){0, 0});
    cv_span_leave(scenario);
}

#define WITH_LIST(call)                                                                            \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        call;                                                                                      \
        va_end(args);                                                                              \
    } while (0)

__attribute__((format(printf, 1, 2))) static void list_forms(const char *format, ...)
{
    WITH_LIST(cv_span_leave(cv_span_enter_v(series, format, args)));
    WITH_LIST(cv_span_leave(cv_span_enter_ex_v(series, CV_IMPORTANCE_LOW, 5, format, args)));
    WITH_LIST(cv_flag_v(series, format, args));
    WITH_LIST(cv_flag_ex_v(series, CV_IMPORTANCE_HIGH, 6, format, args));
    WITH_LIST(cv_message_v(series, format, args));
    WITH_LIST(cv_message_ex_v(series, CV_IMPORTANCE_CRITICAL, 7, format, args));
    WITH_LIST(cv_alert_v(series, format, args));
    WITH_LIST(cv_span_leave(cv_scenario_enter_v(format, args)));
}

static void forms(void)
{
    cv_span_leave(cv_span_enter(series, "n=%d", 1));
    cv_span_leave(cv_span_enter_ex(series, CV_IMPORTANCE_LOW, 5, "n=%d", 1));
    cv_flag(series, "n=%d", 1);
    cv_flag_ex(series, CV_IMPORTANCE_HIGH, 6, "n=%d", 1);
    cv_message(series, "n=%d", 1);
    cv_message_ex(series, CV_IMPORTANCE_CRITICAL, 7, "n=%d", 1);
    cv_alert(series, "n=%d", 1);
    cv_span_leave(cv_scenario_enter("n=%d", 1));
    list_forms("n=%d", 2);
    cv_span_leave(cv_span_enter_text(series, "100%d"));
    cv_span_leave(cv_span_enter_ex_text(series, CV_IMPORTANCE_LOW, 5, "100%d"));
    cv_flag_text(series, "100%d");
    cv_flag_ex_text(series, CV_IMPORTANCE_HIGH, 6, "100%d");
    cv_message_text(series, "100%d");
    cv_message_ex_text(series, CV_IMPORTANCE_CRITICAL, 7, "100%d");
    cv_alert_text(series, "100%d");
    cv_span_leave(cv_scenario_enter_text("100%d"));
}

static void texts(void)
{
    static char euros[3 * CV_TEXT_MAX + 1];
    for (size_t i = 0; i + 1 < sizeof euros; i++)
        euros[i] = "\xe2\x82\xac"[i % 3];
    cv_flag_text(NULL, NULL);
    cv_flag_text(series, euros);
    cv_flag(series, "%s", euros);
    cv_flag(series, "%.300s", euros);
}

static void hostile(void)
{
    prctl(PR_SET_NAME, "<b>\033[31m\"x");
    cv_series *odd = cv_series_create(NULL, "<img src=x>");
    cv_span span = cv_span_enter_text(odd, "=1+1,\"</script>\n\033[2J\xff");
    usleep(300000);
    cv_span_leave(span);
    cv_series_destroy(odd);
}

/* Prints what the host can observe of the library. */
static void observe(void)
{
    int evaluated = 0;
    errno = EDOM;
    cv_span span = cv_span_enter(series, "%d", ++evaluated);
    cv_span_leave(span);
    int kept_errno = errno == EDOM;
    printf("evaluated=%d span=%d enabled=%d high=%d errno=%d\n", evaluated, span.id != 0,
           cv_is_enabled(series), cv_is_enabled_ex(series, CV_IMPORTANCE_HIGH, 0), kept_errno);
}

static void enable(void)
{
    cv_flag(series, "before");
    if (cv_enable())
        cv_flag(series, "after");
}

static void forks(void)
{
    cv_span span = cv_span_enter(series, "parent");
    pid_t child = fork();
    if (child == 0) {
        cv_flag(series, "child");
        cv_span_leave(span);
        exit(0);
    }
    waitpid(child, NULL, 0);
    cv_flag(series, "reaped");
    cv_span_leave(span);
}

static void becomes_daemon(void)
{
    if (daemon(1, 0) == 0 && usleep(100000) == 0)
        cv_flag(series, "in the daemon");
}

static void *exec_forms(void *self)
{
    execl(self, self, "enable", NULL);
    return NULL;
}

static void execs_from_thread(void)
{
    run_thread(exec_forms, program_invocation_name);
}

static void crash(void)
{
    (void)cv_span_enter(series, "last words");
    raise(SIGKILL);
}

static void *emit_many(void *unused)
{
    for (long i = 0; i != count; i++)
        cv_flag_text(series, "flood");
    return unused;
}

/* A negative count never ends. */
static void flood(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, emit_many, NULL);
    emit_many(NULL);
    pthread_join(thread, NULL);
}

static void one_span(void)
{
    cv_span_leave(cv_span_enter_text(series, operand));
}

static void ready_texts(void)
{
    static const char *const users[] = {"GET /users/ann", "GET /users/bo", "GET /users/cy"};
    static const char *const parses[] = {"parse 1", "parse 18", "parse 300"};
    for (int i = 0; i < 3; i++) {
        cv_span_leave(
            cv_span_enter_as(series, CV_IMPORTANCE_NORMAL, 0, "GET /users/{name} %n%s", users[i]));
        cv_flow_end(cv_flow_begin_as(series, "mail to {name}", users[i]));
        cv_span_leave(cv_span_enter_as(series, CV_IMPORTANCE_NORMAL, 0, NULL, parses[i]));
    }
}

static void list_descriptors(void)
{
    cv_flag(series, "listed");
    for (int fd = 0; fd < 8192; fd++) {
        char link[32], name[256] = "";
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (readlink(link, name, sizeof name - 1) > 0)
            puts(name);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"shapes", shapes},
        {"forms", forms},
        {"texts", texts},
        {"hostile", hostile},
        {"observe", observe},
        {"enable", enable},
        {"fork", forks},
        {"daemon", becomes_daemon},
        {"exec", execs_from_thread},
        {"crash", crash},
        {"flood", flood},
        {"span", one_span},
        {"ready-texts", ready_texts},
        {"descriptors", list_descriptors},
    };
    cv_writer *writer = cv_writer_create(NULL, "Tests");
    series = cv_series_create(writer, "Series");
    cv_writer_destroy(writer);
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    operand = argv[argc > 2 ? 2 : 0];
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            cv_series_destroy(series);
            return 0;
        }
    }
    return 2;
}
