// Stacks that are hard to unwind or to name. The tests build it in several ways, and once more with
// -DPLUGIN as the library that its argument names.
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>

// Keeps a call from becoming a jump.
#define STAY() asm volatile("" ::: "memory")

#ifdef PLUGIN

extern "C" void plugin_nap()
{
    usleep(20000);
    STAY();
}

#else

namespace shapes
{

__attribute__((always_inline)) inline void inlined_nap()
{
    usleep(20000); // the inlined line
    STAY();
}

template <typename T> __attribute__((noinline)) void outer(T)
{
    inlined_nap(); // the calling line
    STAY();
}

struct {
    long padding[4];
    std::mutex mutex;
    std::condition_variable changed;
    bool is_ready;
} pool;

// libstdc++ reaches the condition by a tail call.
void await_pool()
{
    std::unique_lock<std::mutex> lock(pool.mutex);
    while (!pool.is_ready)
        pool.changed.wait(lock);
}

void ready_pool()
{
    for (int i = 0; i < 4; i++) {
        usleep(20000);
        std::lock_guard<std::mutex> lock(pool.mutex);
        pool.is_ready = i == 3;
        pool.changed.notify_all();
        usleep(5000);
    }
}

} // namespace shapes

extern "C" {

__attribute__((noinline)) void on_signal(int)
{
    usleep(20000);
    STAY();
}

__attribute__((noinline)) void interrupted()
{
    raise(SIGUSR1);
    STAY();
}

__attribute__((noinline)) void watch_clock()
{
    timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 1000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 200);
}

__attribute__((noinline)) void descend(int depth)
{
    volatile char room[1000];
    for (volatile char &byte : room)
        byte = 0;
    if (depth > 0)
        descend(depth - 1);
    else
        usleep(20000);
    room[0] = 1;
}
}

int main(int argc, char **argv)
{
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    if (plugin)
        reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_nap"))();
    std::thread(shapes::outer<int>, 1).join();
    std::thread waiter(shapes::await_pool);
    shapes::ready_pool();
    waiter.join();
    signal(SIGUSR1, on_signal);
    interrupted();
    watch_clock();
    descend(30);
    return system("true") != 0;
}

#endif
