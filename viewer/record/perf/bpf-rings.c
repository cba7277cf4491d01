#include "bpf-rings.h"

#include <sys/mman.h>
#include <unistd.h>

#include "viewer/format/error.h"

G_STATIC_ASSERT(offsetof(RingControl, head) == offsetof(struct perf_event_mmap_page, data_head));
G_STATIC_ASSERT(offsetof(RingControl, tail) == offsetof(struct perf_event_mmap_page, data_tail));

/* A child that outlived us would keep the map in the kernel. */
static void *map_privately(void *at, gsize size, int protection, int fd, off_t offset)
{
    void *mapping = mmap(at, size, protection, MAP_SHARED | (at ? MAP_FIXED : 0), fd, offset);
    return mapping != MAP_FAILED && madvise(mapping, size, MADV_DONTFORK) == 0 ? mapping : NULL;
}

static gsize stride_of(const BpfRings *rings)
{
    return sizeof(RingControl) + rings->ring_size;
}

gboolean bpf_rings_map(BpfRings *rings, int fd, gsize ring_size, gsize count, GError **error)
{
    rings->ring_size = ring_size;
    rings->count = ring_size ? count : 0;
    rings->mapping =
        ring_size ? map_privately(NULL, count * stride_of(rings), PROT_READ | PROT_WRITE, fd, 0)
                  : NULL;
    gboolean ok =
        !ring_size || rings->mapping || fail_errno(error, "cannot map the eBPF programs' rings");
    close(fd);
    return ok;
}

/* The reader's position is in the map's first page, and the writer's in the second. */
gboolean bpf_rings_map_doorbell(BpfRings *rings, int fd, GError **error)
{
    gsize page = getpagesize();
    rings->doorbell = fd;
    rings->positions = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    rings->positions = rings->positions == MAP_FAILED ? NULL : rings->positions;
    return (rings->positions &&
            map_privately(rings->positions, page, PROT_READ | PROT_WRITE, fd, 0) &&
            map_privately(rings->positions + page, page, PROT_READ, fd, (off_t)page)) ||
           fail_errno(error, "cannot map the eBPF programs' doorbell");
}

void bpf_rings_clear(BpfRings *rings)
{
    if (rings->mapping)
        munmap(rings->mapping, rings->count * stride_of(rings));
    if (rings->positions)
        munmap(rings->positions, (gsize)2 * getpagesize());
    if (rings->doorbell)
        close(rings->doorbell);
    *rings = (BpfRings){0};
}

PerfBuffer *bpf_rings_open(const BpfRings *rings, int cpu)
{
    return (gsize)cpu < rings->count
               ? perf_buffer_new_ring(cpu, rings->ring_size,
                                      (RingControl *)(rings->mapping + cpu * stride_of(rings)))
               : NULL;
}

void bpf_rings_answer(const BpfRings *rings)
{
    if (rings->positions)
        *(volatile guint64 *)rings->positions =
            *(volatile guint64 *)(rings->positions + getpagesize());
}
