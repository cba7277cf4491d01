/* Stands in for libFuzzer: gives a target each file of the command line. */
#include <stdio.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    for (int i = 1; i < argc; i++) {
        g_autofree char *data = NULL;
        gsize size;
        GError *error = NULL;
        g_file_get_contents(argv[i], &data, &size, &error);
        g_assert_no_error(error);
        fprintf(stderr, "# %s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return 0;
}
