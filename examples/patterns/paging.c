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

/* Each worker has a shelf of the catalogue to itself. */
struct shelf {
    struct product products[PRODUCTS];
};

static int file;
static struct shelf *catalogue;
static double deadline;
static atomic_ulong lookups, takings;

static void evict_shelf(int shelf)
{
    off_t size = sizeof *catalogue;
    madvise(&catalogue[shelf], size, MADV_DONTNEED);
    posix_fadvise(file, shelf * size, size, POSIX_FADV_DONTNEED);
}

NAMED static unsigned long look_up_price(int shelf, int product)
{
    return catalogue[shelf].products[product].price;
}

NAMED static unsigned long apply_discounts(unsigned long price)
{
    for (int i = 0; i < DISCOUNT_STEPS; i++)
        price = (price ^ price >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return price % 100;
}

static void *price_orders(void *argument)
{
    int shelf = ((struct worker *)argument)->index;
    bool fixed = example_has("--fixed");
    unsigned long prices[PRODUCTS], count = 0, sum = 0;
    for (int product = 0; fixed && product < PRODUCTS; product++)
        prices[product] = look_up_price(shelf, product);

    for (; example_now() < deadline; count++) {
        if (count % PRODUCTS == 0)
            evict_shelf(shelf);
        int product = (int)(count * STRIDE % PRODUCTS);
        sum += apply_discounts(fixed ? prices[product] : look_up_price(shelf, product));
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

    static struct shelf shelf;
    memset(&shelf, 1, sizeof shelf);
    for (int i = 0; i < shelves; i++)
        example_require(write(file, &shelf, sizeof shelf) == sizeof shelf, "write the catalogue");
    /* Only clean pages can be evicted. */
    example_require(fdatasync(file) == 0, "flush the catalogue");

    catalogue = mmap(NULL, shelves * sizeof shelf, PROT_READ, MAP_SHARED, file, 0);
    example_require(catalogue != MAP_FAILED, "map the catalogue");
    /* Read-ahead would bring a file this small back in one go, as it could not a large one. */
    madvise(catalogue, shelves * sizeof shelf, MADV_RANDOM);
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
