/*
 * Workers look prices up all over a mapped file whose pages do not stay in memory, so nearly every
 * lookup waits for the disk. To need no real shortage of memory, each worker evicts its part of the
 * file between rounds, as the kernel would.
 *
 * With --fixed each first copies the one price that it needs from each page into a small array.
 *
 * It runs for a set time whatever the disk's speed, so compare the counts that it prints. DIRECTORY
 * must be on a disk and not in memory, as /tmp may be.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "example.h"

enum { PRODUCTS = 256, STRIDE = 101, DISCOUNT_STEPS = 1000 };

struct product {
    unsigned long price;
    char description[4096 - sizeof(long)];
};

/* Each worker has a recording set of the catalogue to itself. */
struct recording_set {
    struct product products[PRODUCTS];
};

static int file;
static struct recording_set *catalogue;
static double deadline;
static atomic_ulong lookups, takings;

static void evict_recording_set(int recording_set)
{
    off_t size = sizeof *catalogue;
    madvise(&catalogue[recording_set], size, MADV_DONTNEED);
    posix_fadvise(file, recording_set * size, size, POSIX_FADV_DONTNEED);
}

NAMED static unsigned long look_up_price(int recording_set, int product)
{
    return catalogue[recording_set].products[product].price;
}

NAMED static unsigned long apply_discounts(unsigned long price)
{
    for (int i = 0; i < DISCOUNT_STEPS; i++)
        price = (price ^ price >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return price % 100;
}

static void *price_orders(void *argument)
{
    int recording_set = ((struct worker *)argument)->index;
    bool fixed = example_has("--fixed");
    unsigned long prices[PRODUCTS], count = 0, sum = 0;
    for (int product = 0; fixed && product < PRODUCTS; product++)
        prices[product] = look_up_price(recording_set, product);

    for (; example_now() < deadline; count++) {
        if (count % PRODUCTS == 0)
            evict_recording_set(recording_set);
        int product = (int)(count * STRIDE % PRODUCTS);
        sum += apply_discounts(fixed ? prices[product] : look_up_price(recording_set, product));
    }
    lookups += count;
    takings += sum;
    return NULL;
}

static void create_catalogue(int shelves)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/catalogue-XXXXXX", example_operand("."));
    file = mkstemp(path);
    example_require(file >= 0, "create the catalogue");
    unlink(path);

    static struct recording_set recording_set;
    memset(&recording_set, 1, sizeof recording_set);
    for (int i = 0; i < shelves; i++)
        example_require(write(file, &recording_set, sizeof recording_set) == sizeof recording_set,
                        "write the catalogue");
    /* Only clean pages can be evicted. */
    example_require(fdatasync(file) == 0, "flush the catalogue");

    catalogue = mmap(NULL, shelves * sizeof recording_set, PROT_READ, MAP_SHARED, file, 0);
    example_require(catalogue != MAP_FAILED, "map the catalogue");
    /* Read-ahead would bring a file this small back in one go, as it could not a large one. */
    madvise(catalogue, shelves * sizeof recording_set, MADV_RANDOM);
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed] [DIRECTORY]");
    create_catalogue(example_cores());
    deadline = example_now() + 0.8;
    team_run("clerk", example_cores(), price_orders);
    printf("Looked up %lu prices, worth %lu\n", (unsigned long)lookups, (unsigned long)takings);
    return 0;
}
