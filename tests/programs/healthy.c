/* Programs whose threads wait, some of them a great deal, with nothing wrong. */
#include <arpa/inet.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "examples/patterns/example.h"

enum { STEPS = 1000000, TASKS_PER_CORE = 300, ROUNDS = 30, ROUND_TASKS = 10 };

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_changed = PTHREAD_COND_INITIALIZER;
static int queued;
static bool closing;
static pthread_barrier_t round_barrier;
static atomic_int next_task;
static atomic_ulong checksum;

NAMED static void compute(unsigned long state)
{
    for (int i = 0; i < STEPS; i++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
    checksum ^= state;
}

static void add_request(void)
{
    pthread_mutex_lock(&queue_lock);
    queued++;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&queue_changed);
}

static bool take_request(void)
{
    pthread_mutex_lock(&queue_lock);
    while (queued == 0 && !closing)
        pthread_cond_wait(&queue_changed, &queue_lock);
    bool taken = queued > 0;
    queued -= taken;
    pthread_mutex_unlock(&queue_lock);
    return taken;
}

static void *serve_requests(void *unused)
{
    while (take_request())
        compute(1);
    return unused;
}

static void close_pool(struct worker *pool)
{
    pthread_mutex_lock(&queue_lock);
    closing = true;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_broadcast(&queue_changed);
    team_join(pool);
}

static void *compute_tasks(void *argument)
{
    const struct worker *worker = argument;
    for (int task = next_task++; task < TASKS_PER_CORE * worker->count; task = next_task++)
        compute(task);
    return NULL;
}

static void *compute_rounds(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int task = 0; task < ROUND_TASKS; task++)
            compute(task);
        pthread_barrier_wait(&round_barrier);
    }
    return unused;
}

static void work_beside_an_idle_pool(void)
{
    struct worker *pool = team_start("pool", 8, serve_requests);
    team_run("worker", example_cores(), compute_tasks);
    close_pool(pool);
}

static void feed_a_pool_by_half(void)
{
    /* Timing a request keeps the load at a half on a processor of any speed. */
    double start = example_now();
    compute(0);
    double request_seconds = example_now() - start;

    struct worker *pool = team_start("pool", example_cores(), serve_requests);
    while (example_now() < start + 0.8) {
        usleep((useconds_t)(2e6 * request_seconds / pool->count));
        add_request();
    }
    close_pool(pool);
}

/* Nobody connects, so this never ends. */
static void wait_for_clients(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    example_require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0, "bind");
    example_require(listen(listener, 1) == 0, "listen");

    struct worker *pool = team_start("pool", example_cores(), serve_requests);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        add_request();
    close_pool(pool);
}

static void meet_at_a_barrier(void)
{
    pthread_barrier_init(&round_barrier, NULL, example_cores());
    team_run("worker", example_cores(), compute_rounds);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"idle-pool", work_beside_an_idle_pool},
        {"half-loaded-pool", feed_a_pool_by_half},
        {"idle-server", wait_for_clients},
        {"balanced-barrier", meet_at_a_barrier},
    };
    example_parse(argc, argv, "CASE");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, example_operand("")) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
