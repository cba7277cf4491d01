/* Contends for locks in the way that its argument names. */
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))
#define OWN_FRAME __attribute__((noinline))

enum { ROUNDS = 500 };

static pthread_mutex_t baton = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int holder = -1, bystanding = 1;

static OWN_FRAME void pass_baton(void)
{
    CHECK(pthread_mutex_unlock(&baton) == 0);
}

/* Two runners hold the lock in turn, so each wait for it is ended by the other. */
static void *relay(void *argument)
{
    int self = argument != NULL;
    prctl(PR_SET_NAME, self ? "odd" : "even");
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&baton);
        holder = self;
        usleep(300);
        pass_baton();
        while (holder == self && i + 1 < ROUNDS)
            usleep(20);
    }
    holder = -1;
    return NULL;
}

/* Is on a core when timers fire, to be blamed by a tracer that gets interrupts wrong. */
static void *stand_by(void *unused)
{
    prctl(PR_SET_NAME, "bystander");
    while (bystanding)
        continue;
    return unused;
}

/* Ends once a thread has waited several times, which takes longer if the two share a core. */
static void *roll_dice(void *unused)
{
    static _Atomic int has_waited;
    while (!has_waited) {
        for (int i = 0; i < 10000; i++)
            CHECK(rand() >= 0);
        struct rusage usage;
        CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
        has_waited |= usage.ru_nvcsw >= 20;
    }
    return unused;
}

static void run_two(void *(*function)(void *))
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, function, i ? &threads[i] : NULL) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void hand_off(void)
{
    pthread_t bystander;
    CHECK(pthread_create(&bystander, NULL, stand_by, NULL) == 0);
    run_two(relay);
    bystanding = 0;
    pthread_join(bystander, NULL);
}

enum { ANSWERS = 5 };

static OWN_FRAME void answer_parent(int socket)
{
    for (int i = 0; i < ANSWERS; i++) {
        usleep(30000);
        CHECK(write(socket, "", 1) == 1);
    }
    usleep(50000);
}

static void cross_processes(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, (struct sockaddr *)&address, &size) == 0 &&
          connect(client, (struct sockaddr *)&address, size) == 0);
    if (fork() == 0) {
        answer_parent(accept(listener, NULL, NULL));
        _exit(0);
    }
    char byte;
    for (int i = 0; i < ANSWERS; i++)
        CHECK(read(client, &byte, 1) == 1);
    CHECK(wait(NULL) > 0);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "hand-off") == 0)
        hand_off();
    else if (argc == 2 && strcmp(argv[1], "rand") == 0)
        run_two(roll_dice);
    else if (argc == 2 && strcmp(argv[1], "tcp") == 0)
        cross_processes();
    else
        return 2;
    return 0;
}
