/* What the kept recordings show: each type of marker, a lock, sleeps and a child. sample TICKS */
#include <cvmarkers.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static cv_series *steps;
static cv_flow handover;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;

static __attribute__((noinline)) void compute(void)
{
    for (volatile int i = 0; i < 5000000; i++)
        continue;
}

static void *hold_ledger(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    cv_flow_end(handover);
    pthread_mutex_lock(&ledger);
    sem_post(&is_held);
    for (int round = 0; round < 12; round++) {
        CV_SPAN_SCOPE(steps, "round %d", round);
        cv_counter(steps, "rounds", round + 0.5);
        usleep(200);
    }
    cv_span span = cv_span_enter_ex(steps, CV_IMPORTANCE_HIGH, 2, "computing");
    compute();
    cv_span_leave(span);
    pthread_mutex_unlock(&ledger);
    return unused;
}

int main(int argc, char **argv)
{
    steps = cv_series_create(cv_writer_create(NULL, "Sample"), "Steps");
    sem_init(&is_held, 0, 0);

    cv_span scenario = cv_scenario_enter("Contending");
    handover = cv_flow_begin(steps, "to the holder");
    pthread_t holder;
    pthread_create(&holder, NULL, hold_ledger, NULL);
    sem_wait(&is_held);
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    pthread_join(holder, NULL);
    cv_span_leave(scenario);

    cv_span_enter(steps, "never left");
    for (long i = 0, ticks = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i < ticks; i++)
        cv_flag_ex(steps, CV_IMPORTANCE_LOW, 1,
                   "tick %ld, with a text that is long enough to fill a page soon", i);
    if (fork() == 0) {
        cv_message(NULL, "Grüße from the \"child\"");
        exit(0);
    }
    wait(NULL);
    cv_alert(steps, "done");
    return 0;
}
