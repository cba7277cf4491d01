/* A producer hands jobs to a consumer, and both set the queue's length. The last job is left. */
#include <cvmarkers.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOBS = 4, PAUSE_US = 40000, READINGS = 5000 };

static cv_series *jobs;
static cv_flow queue[JOBS];
static sem_t is_full;

static void *consume(void *unused)
{
    prctl(PR_SET_NAME, "consumer");
    sem_wait(&is_full);
    for (int i = 0; i < JOBS - 1; i++) {
        usleep(PAUSE_US);
        cv_flow_end(queue[i]);
        cv_counter(jobs, "length", JOBS - 1 - i);
    }
    usleep(PAUSE_US);
    return unused;
}

int main(void)
{
    jobs = cv_series_create(cv_writer_create(NULL, "Queue"), "Jobs");
    pthread_t consumer;
    sem_init(&is_full, 0, 0);
    pthread_create(&consumer, NULL, consume, NULL);
    for (int i = 0; i < JOBS; i++) {
        usleep(PAUSE_US);
        queue[i] = cv_flow_begin(jobs, "job %d", i);
        cv_counter(jobs, "length", i + 1);
    }
    sem_post(&is_full);
    pthread_join(consumer, NULL);

    cv_series *sensor = cv_series_create(NULL, "Sensor");
    for (int i = 0; i < READINGS; i++)
        cv_counter(sensor, "reading", i == READINGS / 3 ? -1234567890.125 : 0.1);
    cv_counter(sensor, "reading", NAN);

    cv_flow to_child = cv_flow_begin_text(NULL, "100% forked");
    cv_flow_end((cv_flow){0});
    if (fork() == 0) {
        cv_flow_end(to_child);
        return 0;
    }
    wait(NULL);
    return 0;
}
