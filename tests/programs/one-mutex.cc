// Threads count words in one map, under one mutex: one-mutex THREADS.
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

std::mutex counts_mutex;
std::map<std::string, long> counts;

static void count_words(long words)
{
    for (long i = 0; i < words; i++) {
        std::lock_guard<std::mutex> guard(counts_mutex);
        counts["word " + std::to_string(i * 7919 % 50000)]++;
    }
}

int main(int, char **argv)
{
    std::vector<std::thread> threads(std::stoi(argv[1]));
    for (auto &thread : threads)
        thread = std::thread(count_words, 1200000 / threads.size());
    for (auto &thread : threads)
        thread.join();
    std::printf("%zu\n", counts.size());
}
