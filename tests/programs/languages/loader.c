/* loader LIBRARY deleted|memfd: runs the main() of a library that has no path by then. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    char path[64];
    int copy = memfd_create("unpacked", 0);
    sendfile(copy, open(argv[1], O_RDONLY), NULL, 1 << 30);
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *library = dlopen(strcmp(argv[2], "memfd") == 0 ? path : argv[1], RTLD_NOW);
    close(copy);
    unlink(argv[1]);
    return library ? ((int (*)(void))dlsym(library, "main"))() : 1;
}
