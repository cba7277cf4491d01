// Two clerks book orders in a class template, from a lambda. Then OpenMP takes stock.
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace market::retail
{
volatile unsigned long total;

template <class Key, class Index = std::map<Key, std::vector<Key>>> struct Shop {
    std::mutex till;

    [[gnu::noinline]] void price_basket(const Key &, int items)
    {
        for (int i = 0; i < items; i++)
            total = total * 31 + i;
    }

    [[gnu::noinline]] void price_basket(long items)
    {
        for (long i = 0; i < items; i++)
            total = total * 37 + i;
    }

    [[gnu::noinline]] void book_order(const Key &key)
    {
        std::lock_guard<std::mutex> guard(till); // the locking line
        price_basket(key, 300000);
        price_basket(300000);
    }
};

[[gnu::noinline]] void open_doors()
{
    static Shop<std::string> shop;
    auto serve = [] {
        for (int order = 0; order < 100; order++)
            shop.book_order("basket");
    };
    std::thread first(serve), second(serve);
    first.join();
    second.join();
}

[[gnu::noinline]] void take_stock()
{
#pragma omp parallel for num_threads(2)
    for (int shelf = 0; shelf < 2; shelf++)
        for (volatile int item = 0; item < 60000000;)
            item = item + 1;
}
} // namespace market::retail

int main()
{
    market::retail::open_doors();
    market::retail::take_stock();
}
