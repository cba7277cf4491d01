/*
 * adapters: modules that turn another tool's annotations into markers, and what cvviz knows of
 * them and of its own probes.
 *
 * A runtime loads its module because the recorder has set that runtime's own variable for tools, so
 * a program without the runtime never maps one. openmp.c makes the spans of OpenMP, for LLVM's
 * runtime (ompt.c) and GCC's (gomp.c). nvtx.c is an injection library of NVTX.
 *
 * - They use only the public header of libcvmarkers, and libc.
 * - They never print or exit, and a call returns what it would without them.
 */
#pragma once

#include <stdint.h>

/* Each GUID is the one that cv_writer_create() derives from the name. */
#define FUNCTIONS_PROVIDER "Functions"
#define FUNCTIONS_GUID "59a716d3-50cc-5cee-afec-7d3957d0a53c"
#define USDT_PROVIDER "USDT"
#define USDT_GUID "248b3751-cb6b-5817-926f-bcbba82257e3"
#define OPENMP_PROVIDER "OpenMP"
#define OPENMP_GUID "ba63d073-69ef-5697-8cb1-98e5b5dbeed8"
#define NVTX_PROVIDER "NVTX"
#define NVTX_GUID "60595380-de61-50ed-8413-eaf3fa00193a"

#define OPENMP_MODULE_FILE "cvmarkers-openmp.so"
#define NVTX_MODULE_FILE "cvmarkers-nvtx.so"

/* A message in this series gives the thread whose id is its category a name. */
#define NVTX_THREAD_NAMES "Thread names"

/* The categories of OpenMP's spans. */
enum openmp_kind {
    OPENMP_REGION = 1,
    OPENMP_SHARE,
    OPENMP_BARRIER,
    OPENMP_CRITICAL_WAIT,
    OPENMP_CRITICAL,
    OPENMP_KINDS
};

/* How often in a second one construct gets spans on one thread; and once it has run more often. */
enum { OPENMP_MOST_A_SECOND = 20000, OPENMP_ONCE_OVER = 1000 };

/*
 * A program cannot name its own code cheaply, so a text ends in a place's label, as "app+0x1a2b".
 * The module reports each place through this FIFO in the recorder's directory, and the recorder
 * defines its function and line.
 */
#define OPENMP_DIRECTORY_VARIABLE "CVMARKERS_RECORDER"
#define OPENMP_FIFO "openmp-1"

enum openmp_news { OPENMP_BODY, OPENMP_CALL, OPENMP_TOO_OFTEN };

struct openmp_report {
    uint64_t address; /* in its file: where a region's body begins, or where a call returns to */
    uint64_t inode;
    int32_t pid, news;
    char label[104];
    char path[896];
};

_Static_assert(sizeof(struct openmp_report) == 1024, "a pipe's page holds whole reports");

#define ADAPTER_EXPORT __attribute__((visibility("default")))
