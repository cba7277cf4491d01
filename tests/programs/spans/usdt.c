/* USDT probes with semaphores, on two threads. The output does not depend on them. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier) */
#include <pthread.h>
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE shop_begin_semaphore, shop_end_semaphore, shop_paid_semaphore;

static void serve(int depth) /* NOLINT(misc-no-recursion) */
{
    if (shop_begin_semaphore)
        DTRACE_PROBE1(shop, begin, depth);
    if (depth > 1)
        serve(depth - 1);
    else if (shop_paid_semaphore)
        DTRACE_PROBE(shop, paid);
    if (shop_end_semaphore)
        DTRACE_PROBE(shop, end);
}

static void *work(void *unused)
{
    for (int i = 0; i < 25; i++)
        serve(2);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    puts("served");
    return 3;
}
