/* faults KIND: commits a fault of that kind, for test-watch.sh. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;
static volatile int number = INT_MAX;

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "none";
    block = malloc(8);
    if (strcmp(kind, "heap") == 0)
        block[8] = 0;
    if (strcmp(kind, "arithmetic") == 0)
        number++;
    if (strcmp(kind, "assertion") == 0)
        abort();

    /* A stale copy of a pointer could hide one block, but not all. */
    for (int i = 0; i < 100 && strcmp(kind, "leak") == 0; i++)
        block = malloc(8);
    free(block);
    return 0;
}
