#include "openmp.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PLACE_BITS = 13, PLACES = 1 << PLACE_BITS, BUDGETS = 256, MOST_CRITICALS = 16 };
enum { TEXT_SIZE = 128 };

struct place {
    const void *address;
    unsigned number;
    bool is_in_runtime;
    atomic_bool was_too_often;
    char texts[OPENMP_KINDS][TEXT_SIZE];
};

struct budget {
    const struct place *place;
    int left;
    long long since; /* in milliseconds */
};

static cv_series *series;
static const void *runtime_base, *own_base;
static char *fifo;

/* It takes no lock, so a fork finds none held. */
static _Atomic(struct place *) places[PLACES];
static atomic_uint place_count;

static _Thread_local struct {
    struct budget budgets[BUDGETS];
    struct place *awaited;
    cv_span wait, criticals[MOST_CRITICALS];
    unsigned depth;
} own;

static const void *find_base(const void *address)
{
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : NULL;
}

void openmp_start(const void *inside)
{
    const char *directory = secure_getenv(OPENMP_DIRECTORY_VARIABLE);
    if (series)
        return;
    cv_writer *writer = cv_writer_create(OPENMP_GUID, OPENMP_PROVIDER);
    series = cv_series_create(writer, "");
    cv_writer_destroy(writer);
    runtime_base = find_base(inside);
    own_base = find_base(&series);
    if (!directory || asprintf(&fifo, "%s/" OPENMP_FIFO, directory) < 0)
        fifo = NULL;
}

/* Being a reader too, we get no SIGPIPE if the recorder has gone. */
static void send_report(const struct openmp_report *report)
{
    int saved_errno = errno, fd = fifo ? open(fifo, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0) {
        __attribute__((unused)) ssize_t ignored = write(fd, report, sizeof *report);
        close(fd);
    }
    errno = saved_errno;
}

static void describe(const void *address, struct openmp_report *report)
{
    Dl_info found;
    struct link_map *object;
    struct stat status;
    if (!dladdr1(address, &found, (void **)&object, RTLD_DL_LINKMAP)) {
        strcpy(report->label, "[anonymous]");
        return;
    }
    char *path = canonicalize_file_name(object->l_name[0] ? object->l_name : "/proc/self/exe");
    const char *name = path ? path : object->l_name, *slash = strrchr(name, '/');
    report->address = (uintptr_t)address - object->l_addr;
    report->inode = stat(name, &status) == 0 ? status.st_ino : 0;
    snprintf(report->path, sizeof report->path, "%s", name);
    snprintf(report->label, sizeof report->label, "%.80s+0x%llx", slash ? slash + 1 : name,
             (unsigned long long)report->address);
    free(path);
}

static struct place *make_place(const void *address, enum openmp_news news)
{
    static const char *const words[OPENMP_KINDS] = {
        "over the rate:", "parallel", "share of", "barrier", "wait for critical", "critical"};
    int saved_errno = errno;
    struct place *place = calloc(1, sizeof *place);
    struct openmp_report report = {.pid = getpid(), .news = news};
    if (place) {
        const void *base = find_base(address);
        place->address = address;
        place->number = atomic_fetch_add(&place_count, 1);
        place->is_in_runtime = base == runtime_base || base == own_base;
        describe(address, &report);
        for (int kind = 0; kind < OPENMP_KINDS; kind++)
            snprintf(place->texts[kind], TEXT_SIZE, "%s %s", words[kind], report.label);
        if (!place->is_in_runtime)
            send_report(&report);
    }
    errno = saved_errno;
    return place;
}

static struct place *find_place(const void *address, enum openmp_news news)
{
    size_t slot = (uint64_t)(uintptr_t)address * 0x9e3779b97f4a7c15U >> (64 - PLACE_BITS);
    for (size_t tried = 0; tried < PLACES; tried++, slot = (slot + 1) % PLACES) {
        struct place *place = atomic_load_explicit(&places[slot], memory_order_acquire);
        if (!place) {
            struct place *made = make_place(address, news);
            if (!made || atomic_compare_exchange_strong(&places[slot], &place, made))
                return made;
            free(made);
        }
        if (place->address == address)
            return place;
    }
    return NULL;
}

static long long read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static struct place *charge(struct place *place)
{
    if (!place)
        return NULL;
    struct budget *budget = &own.budgets[place->number % BUDGETS];
    long long now = read_clock();
    if (budget->place != place || now - budget->since >= 1000)
        *budget = (struct budget){
            place, place->was_too_often ? OPENMP_ONCE_OVER : OPENMP_MOST_A_SECOND, now};
    if (budget->left > 0) {
        budget->left--;
        return place;
    }
    if (budget->left == 0) {
        budget->left--;
        cv_message_ex_text(series, CV_IMPORTANCE_HIGH, 0, place->texts[0]);
        if (!atomic_exchange(&place->was_too_often, true))
            send_report(&(struct openmp_report){.news = OPENMP_TOO_OFTEN});
    }
    return NULL;
}

static bool is_wanted(void)
{
    return series && cv_is_listening();
}

struct place *openmp_find_body(const void *function)
{
    return is_wanted() ? charge(find_place(function, OPENMP_BODY)) : NULL;
}

struct place *openmp_find_call(const void *return_address, struct place *region)
{
    if (!is_wanted())
        return NULL;
    struct place *place = return_address ? find_place(return_address, OPENMP_CALL) : NULL;
    return place && !place->is_in_runtime ? charge(place) : region;
}

cv_span openmp_enter(const struct place *place, enum openmp_kind kind)
{
    return place ? cv_span_enter_ex_text(series, CV_IMPORTANCE_NORMAL, kind, place->texts[kind])
                 : (cv_span){0};
}

void openmp_await_critical(struct place *place)
{
    own.awaited = place;
    own.wait = openmp_enter(place, OPENMP_CRITICAL_WAIT);
}

void openmp_enter_critical(void)
{
    cv_span_leave(own.wait);
    if (own.depth < MOST_CRITICALS)
        own.criticals[own.depth] = openmp_enter(own.awaited, OPENMP_CRITICAL);
    own.depth++;
}

void openmp_leave_critical(void)
{
    if (own.depth > 0 && --own.depth < MOST_CRITICALS)
        cv_span_leave(own.criticals[own.depth]);
}
