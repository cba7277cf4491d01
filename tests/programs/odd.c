/* Does the odd but real thing that its first argument names. */
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cvmarkers.h>

static pthread_mutex_t crowded_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic long arrivals;

static void *take_name(void *name)
{
    prctl(PR_SET_NAME, name);
    cv_writer *writer = cv_writer_create(NULL, name);
    cv_series *series = cv_series_create(writer, name);
    cv_span scenario = cv_scenario_enter_text(name), span = cv_span_enter_text(series, name);
    cv_flag_text(series, name);
    cv_message_text(series, name);
    cv_alert_text(series, name);
    cv_counter(series, name, 1234.5);
    cv_flow_end(cv_flow_begin_text(series, name));
    usleep(20000);
    cv_span_leave(span);
    cv_span_leave(scenario);
    cv_series_destroy(series);
    cv_writer_destroy(writer);
    return NULL;
}

static void run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        abort();
    pthread_join(thread, NULL);
}

/* Each argument names a thread, and all that it marks. */
static void names(char **arguments)
{
    for (; *arguments; arguments++)
        run_thread(take_name, *arguments);
}

static void *flag(void *unused)
{
    cv_flag_text(NULL, "here");
    return unused;
}

static void short_threads(char **arguments)
{
    for (long left = strtol(arguments[0], NULL, 10); left > 0; left--)
        run_thread(flag, NULL);
}

static void *queue_up(void *unused)
{
    arrivals++;
    pthread_mutex_lock(&crowded_lock);
    usleep(500);
    pthread_mutex_unlock(&crowded_lock);
    return unused;
}

static void crowd(char **arguments)
{
    long count = strtol(arguments[0], NULL, 10);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_mutex_lock(&crowded_lock);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, queue_up, NULL) != 0)
            abort();
    do
        usleep(20000);
    while (arrivals < count);
    pthread_mutex_unlock(&crowded_lock);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(char **arguments);
    } modes[] = {{"names", names}, {"short-threads", short_threads}, {"crowd", crowd}};
    setlocale(LC_ALL, "");
    for (size_t i = 0; argc > 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run(argv + 2);
            return 0;
        }
    }
    return 2;
}
