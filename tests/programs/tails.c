/*
 * tails CAUSE [--flows]: a service whose slowest requests have one planted cause, or none.
 *
 * The main thread enters each request's span and queues it, and a worker leaves it. With --flows,
 * a flow marks each hand-over. "frames" is a frame loop on one thread.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cvmarkers.h>

#include "examples/patterns/example.h"

enum { REQUESTS = 600, PAUSE_US = 1000, RARE = 100, SHORT_ROUNDS = 60000, STALL_US = 20000 };

static const char *cause;

static bool is_planted(const char *name)
{
    return strcmp(cause, name) == 0;
}

static inline __attribute__((always_inline)) void churn(long rounds)
{
    static volatile unsigned long sink;
    unsigned long value = sink;
    while (rounds-- > 0)
        value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9 + 1;
    sink = value;
}

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    cv_span spans[REQUESTS];
    cv_flow flows[REQUESTS];
    int sent, taken;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static int journal, peer[2], helper_in[2], helper_out[2];

NAMED static void rebuild_table(void)
{
    churn(SHORT_ROUNDS * 150L);
}

static void *keep_rebuilding(void *unused)
{
    while (usleep(100000), !is_over) {
        pthread_mutex_lock(&table_lock);
        rebuild_table();
        pthread_mutex_unlock(&table_lock);
    }
    return unused;
}

NAMED static void answer(long rounds)
{
    churn(rounds);
}

NAMED static void look_up(void)
{
    pthread_mutex_lock(&table_lock);
    churn(SHORT_ROUNDS / 20);
    pthread_mutex_unlock(&table_lock);
}

NAMED static void commit_journal(void)
{
    static char block[64 << 10];
    for (int i = 0; i < 32; i++)
        example_require(write(journal, block, sizeof block) > 0 && fsync(journal) == 0, "commit");
}

NAMED static void expand_pattern(void)
{
    churn(SHORT_ROUNDS * 100L);
}

NAMED static void read_body(void)
{
    char byte = 0;
    example_require(send(peer[0], &byte, 1, 0) == 1 && recv(peer[0], &byte, 1, 0) == 1, "read");
}

NAMED static void fill_scratch(void)
{
    enum { SIZE = 48 << 20 };
    char *scratch = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    example_require(scratch != MAP_FAILED, "map");
    madvise(scratch, SIZE, MADV_NOHUGEPAGE);
    for (int at = 0; at < SIZE; at += 4096)
        ((volatile char *)scratch)[at] = 1;
}

NAMED static void make_thumbnail(void)
{
    churn(SHORT_ROUNDS * 100L);
}

static void *keep_helping(void *unused)
{
    for (char byte; read(helper_in[0], &byte, 1) == 1;) {
        make_thumbnail();
        example_require(write(helper_out[1], &byte, 1) == 1, "answer");
    }
    return unused;
}

NAMED static void ask_helper(void)
{
    char byte = 0;
    example_require(write(helper_in[1], &byte, 1) == 1 && read(helper_out[0], &byte, 1) == 1,
                    "ask");
}

static void serve(int request)
{
    static const struct {
        const char *cause;
        void (*call)(void);
    } rare[] = {{"fsync", commit_journal},
                {"hard-input", expand_pattern},
                {"slow-peer", read_body},
                {"paging", fill_scratch},
                {"helper", ask_helper}};
    look_up();
    answer(is_planted("varied") ? SHORT_ROUNDS * (1L + request * 7 % 10 + 12L * (request % 25 == 0))
                                : SHORT_ROUNDS);
    for (size_t i = 0; i < sizeof rare / sizeof *rare; i++)
        if (request % RARE == RARE / 2 && is_planted(rare[i].cause))
            rare[i].call();
}

static void *keep_serving(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&queue.lock);
        while (queue.taken == queue.sent && queue.sent < REQUESTS)
            pthread_cond_wait(&queue.has_work, &queue.lock);
        int request = queue.taken < REQUESTS ? queue.taken++ : -1;
        pthread_mutex_unlock(&queue.lock);
        if (request < 0)
            return unused;
        cv_flow_end(queue.flows[request]);
        serve(request);
        cv_span_leave(queue.spans[request]);
    }
}

static void accept_requests(void)
{
    for (int request = 0; request < REQUESTS; request++) {
        if (!is_planted("backlog") || request % 300 < 200)
            usleep(is_planted("varied") ? 2 * PAUSE_US : PAUSE_US);
        queue.spans[request] = cv_span_enter(NULL, "request %d", request);
        if (example_has("--flows"))
            queue.flows[request] = cv_flow_begin(NULL, "job %d", request);
        pthread_mutex_lock(&queue.lock);
        queue.sent++;
        pthread_mutex_unlock(&queue.lock);
        (request + 1 < REQUESTS ? pthread_cond_signal : pthread_cond_broadcast)(&queue.has_work);
    }
}

static void start_slow_peer(void)
{
    example_require(socketpair(AF_UNIX, SOCK_STREAM, 0, peer) == 0, "make a socket");
    if (fork() != 0)
        return;
    close(peer[0]);
    for (char byte; read(peer[1], &byte, 1) == 1;)
        if (usleep(STALL_US), write(peer[1], &byte, 1) != 1)
            break;
    _exit(0);
}

NAMED static void load_texture(void)
{
    usleep(3 * STALL_US);
    churn(1);
}

static void draw_frames(void)
{
    for (int frame = 0; frame < 200; frame++) {
        usleep(PAUSE_US);
        CV_SPAN_SCOPE(NULL, "frame %d", frame);
        answer(SHORT_ROUNDS * 20L);
        if (frame == 120)
            load_texture();
    }
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "CAUSE [--flows]");
    cause = example_operand("none");
    if (is_planted("frames")) {
        draw_frames();
        return 0;
    }
    if (is_planted("slow-peer"))
        start_slow_peer();
    if (is_planted("fsync"))
        example_require((journal = creat("journal.bin", 0600)) >= 0, "make the journal");
    if (is_planted("lock"))
        thread_start("rebuilder", keep_rebuilding, NULL);
    if (is_planted("helper") && pipe(helper_in) == 0 && pipe(helper_out) == 0)
        thread_start("thumbnailer", keep_helping, NULL);
    struct worker *team = team_start("worker",
                                     is_planted("lock")      ? 6
                                     : is_planted("backlog") ? 1
                                                             : 2,
                                     keep_serving);
    accept_requests();
    team_join(team);
    is_over = true;
    if (is_planted("slow-peer") && close(peer[0]) == 0)
        wait(NULL);
    return 0;
}
