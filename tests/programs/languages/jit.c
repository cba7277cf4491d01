/*
 * jit map|dump|none [OWNER]: a small JIT. It runs first_query, and then second_query at the same
 * address. It names them in a perf map, in a jitdump file, or nowhere. OWNER gets the map.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CODE_SIZE = 256 };

typedef void Query(int (*nap)(useconds_t), useconds_t time);

/* What is "compiled". It is built with a frame pointer, and refers to nothing outside itself. */
static void query(int (*nap)(useconds_t), useconds_t time)
{
    for (volatile int i = 0; i < 40000000;)
        i = i + 1;
    nap(time);
    __asm__ volatile("");
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static int open_dump(void)
{
    char name[64];
    snprintf(name, sizeof name, "jit-%d.dump", getpid());
    int fd = open(name, O_CREAT | O_RDWR | O_TRUNC, 0644);
    struct {
        uint32_t magic, version, size, machine, padding, pid;
        uint64_t time, flags;
    } header = {0x4A695444, 1, sizeof header, 0, 0, getpid(), now(), 0};
    if (write(fd, &header, sizeof header) < 0 ||
        mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
        exit(1);
    return fd;
}

static void dump(int fd, const void *code, const char *name, int line)
{
    struct {
        uint32_t type, size;
        uint64_t time, code, count, address;
        uint32_t line, column;
        char file[16];
    } lines = {2, sizeof lines, now(), (uintptr_t)code, 1, (uintptr_t)code, line, 0, "report.sql"};
    struct {
        uint32_t type, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t mapped_at, address, code_size, index;
        char name[16];
    } load = {0,         sizeof load, now(), getpid(), getpid(), (uintptr_t)code, (uintptr_t)code,
              CODE_SIZE, line,        ""};
    snprintf(load.name, sizeof load.name, "%s", name);
    if (write(fd, &lines, sizeof lines) < 0 || write(fd, &load, sizeof load) < 0)
        exit(1);
}

static int open_map(const char *owner)
{
    char name[64];
    snprintf(name, sizeof name, "/tmp/perf-%d.map", getpid());
    puts(name);
    int fd = open(name, O_CREAT | O_WRONLY | O_TRUNC, 0644);
    if (owner && fchown(fd, strtoul(owner, NULL, 10), -1) < 0)
        exit(1);
    return fd;
}

int main(int argc, char **argv)
{
    int dump_fd = argc > 1 && strcmp(argv[1], "dump") == 0 ? open_dump() : -1;
    int map_fd = argc > 1 && strcmp(argv[1], "map") == 0 ? open_map(argv[2]) : -1;
    char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (const void *)query, CODE_SIZE);
    __builtin___clear_cache(code, code + CODE_SIZE);
    const char *names[] = {"first_query", "second_query"};
    for (int i = 0; i < 2; i++) {
        if (dump_fd >= 0)
            dump(dump_fd, code, names[i], 10 + i);
        if (map_fd >= 0)
            dprintf(map_fd, "%lx %x %s\n", (unsigned long)code, CODE_SIZE, names[i]);
        usleep(300000);
        ((Query *)code)(usleep, 300000);
    }
    return 0;
}
