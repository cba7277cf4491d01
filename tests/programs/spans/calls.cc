// Functions that end in each way that a function can. Arguments: "hot", or "wait" for a line first.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>

#define KEPT __attribute__((noinline))

extern "C" int weigh(int grams);

volatile long sink;

namespace shop
{
template <class Item> struct Cart {
    KEPT Item add(Item item)
    {
        sink = sink + 1;
        return item + item;
    }
};
} // namespace shop

KEPT void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth > 1)
        descend(depth - 1);
    sink = sink + depth;
}

KEPT void refuse(int order)
{
    if (order % 2)
        throw std::runtime_error("refused");
    sink = order;
}

KEPT void pass_on(int order)
{
    refuse(order);
    sink = 0;
}

KEPT void nap(int microseconds)
{
    usleep(microseconds);
    sink = 0;
}

KEPT void delegate(int milliseconds)
{
    nap(milliseconds * 1000);
}

KEPT void doze(int milliseconds)
{
    usleep(milliseconds * 1000);
}

std::jmp_buf back;

KEPT void escape(int round)
{
    if (round < 4)
        std::longjmp(back, 1);
    sink = 0;
}

KEPT void hot()
{
    sink = sink + 1;
}

static inline __attribute__((always_inline)) void always_inlined(int times)
{
    for (int i = 0; i < times; i++)
        sink = i;
}

static int refused;

static void work()
{
    for (int i = 0; i < 10; i++) {
        descend(3);
        shop::Cart<int>().add(i);
        shop::Cart<double>().add(weigh(i));
    }
}

int main(int argc, char **argv)
{
    std::string mode = argc > 1 ? argv[1] : "";
    for (long i = 0; mode == "hot" && i < 3000000; i++)
        hot();
    std::thread early([&] {
        if (mode == "wait")
            std::getchar();
        std::thread(work).join();
        work();
    });
    early.join();
    for (int i = 0; i < 10; i++) {
        try {
            pass_on(i);
        } catch (const std::runtime_error &) {
            refused++;
        }
        delegate(2);
        doze(2);
    }
    for (volatile int i = 0; i < 5; i = i + 1)
        if (!setjmp(back))
            escape(i);
    always_inlined(argc);
    std::printf("%d refused\n", refused);
    return 3;
}
