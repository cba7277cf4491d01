#include "descriptor-calls.h"

static const char *const descriptor_calls[] = {
    "read",         "readv",      "pread64",        "preadv",          "preadv2",    "write",
    "writev",       "pwrite64",   "pwritev",        "pwritev2",        "recvfrom",   "recvmsg",
    "recvmmsg",     "sendto",     "sendmsg",        "sendmmsg",        "accept",     "accept4",
    "connect",      "fsync",      "fdatasync",      "sync_file_range", "syncfs",     "ftruncate",
    "fallocate",    "flock",      "fcntl",          "ioctl",           "epoll_wait", "epoll_pwait",
    "epoll_pwait2", "getdents64", "io_uring_enter", "readahead",       "fadvise64",  NULL,
};

gboolean system_call_takes_descriptor(const char *call)
{
    return g_strv_contains(descriptor_calls, call);
}
