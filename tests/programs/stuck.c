/* Deadlocks that are not two mutexes taken in opposite orders. None of them ends. */
#include <string.h>

#include "examples/patterns/example.h"

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t config_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both_hold_one;

NAMED static void *write_log(void *unused)
{
    pthread_mutex_lock(&log_lock);
    pthread_mutex_unlock(&log_lock);
    return unused;
}

static void *rotate_log(void *unused)
{
    pthread_mutex_lock(&log_lock);
    write_log(NULL);
    pthread_mutex_unlock(&log_lock);
    return unused;
}

static void *reload_config(void *unused)
{
    pthread_rwlock_wrlock(&config_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&cache_lock);
    pthread_mutex_unlock(&cache_lock);
    pthread_rwlock_unlock(&config_lock);
    return unused;
}

static void *fill_cache(void *unused)
{
    pthread_mutex_lock(&cache_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_rwlock_rdlock(&config_lock);
    pthread_rwlock_unlock(&config_lock);
    pthread_mutex_unlock(&cache_lock);
    return unused;
}

static void lock_twice(void)
{
    pthread_join(thread_start("rotator", rotate_log, NULL), NULL);
}

static void cross_a_rwlock(void)
{
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_t reloader = thread_start("reloader", reload_config, NULL);
    pthread_join(thread_start("filler", fill_cache, NULL), NULL);
    pthread_join(reloader, NULL);
}

static void join_while_locked(void)
{
    pthread_mutex_lock(&log_lock);
    pthread_join(thread_start("logger", write_log, NULL), NULL);
    pthread_mutex_unlock(&log_lock);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"self", lock_twice}, {"rwlock", cross_a_rwlock}, {"join", join_while_locked}};
    example_parse(argc, argv, "CASE");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, example_operand("")) == 0)
            cases[i].run();
    return 2;
}
