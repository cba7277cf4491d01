/*
 * GCC's runtime has no OMPT. But as it starts, it loads the OpenACC profilers that ACC_PROFLIB
 * names. We come in as one, and put wrappers before the functions that compiled OpenMP code calls.
 * So the program keeps its own copy of the runtime, wherever that is.
 */
#include <errno.h>

#include "openmp.h"
#include "redirect.h"

typedef void Body(void *data);

struct team {
    void *reductions; /* GOMP_parallel_reductions reads this from the start of the data */
    Body *body;
    void *data;
    struct place *place;
    cv_span region;
    const void *primary; /* that thread's `current` */
    cv_span closing;
};

static _Thread_local struct place *current;

static void run_share(void *data)
{
    struct team *team = data;
    struct place *outer = current;
    current = team->place;
    cv_span share = openmp_enter(team->place, OPENMP_SHARE);
    team->body(team->data);
    cv_span_leave(share);
    current = outer;
    if (team->primary == &current)
        team->closing = openmp_enter(team->place, OPENMP_BARRIER);
}

static struct team begin_team(Body *body, void *data)
{
    struct place *place = openmp_find_body((const void *)body);
    return (struct team){.body = body,
                         .data = data,
                         .place = place,
                         .region = openmp_enter(place, OPENMP_REGION),
                         .primary = &current};
}

static void end_team(const struct team *team)
{
    cv_span_leave(team->closing);
    cv_span_leave(team->region);
}

static void leave_barrier(const cv_span *span)
{
    cv_span_leave(*span);
}

#define SPREAD(...) __VA_ARGS__
#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP_REGION(name, parameters, arguments)                                                   \
    static void (*real_##name)(Body *, void *, SPREAD parameters);                                 \
    static void wrap_##name(Body *body, void *data, SPREAD parameters)                             \
    {                                                                                              \
        __attribute__((cleanup(end_team))) struct team team = begin_team(body, data);              \
        real_##name(team.place ? run_share : body, team.place ? &team : data, SPREAD arguments);   \
    }
#define WRAP_LOOP(name)                                                                            \
    WRAP_REGION(name,                                                                              \
                (unsigned threads, long from, long to, long step, long chunk, unsigned flags),     \
                (threads, from, to, step, chunk, flags))
#define WRAP_RUNTIME_LOOP(name)                                                                    \
    WRAP_REGION(name, (unsigned threads, long from, long to, long step, unsigned flags),           \
                (threads, from, to, step, flags))
#define WRAP_BARRIER(name, type, finish)                                                           \
    static type (*real_##name)(void);                                                              \
    static type wrap_##name(void)                                                                  \
    {                                                                                              \
        __attribute__((cleanup(leave_barrier), unused)) cv_span span =                             \
            openmp_enter(current ? openmp_find_call(CALLER, current) : NULL, OPENMP_BARRIER);      \
        finish real_##name();                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
WRAP_REGION(parallel, (unsigned threads, unsigned flags), (threads, flags))
WRAP_REGION(parallel_sections, (unsigned threads, unsigned count, unsigned flags), (threads, count, flags))
WRAP_LOOP(parallel_loop_static)
WRAP_LOOP(parallel_loop_dynamic)
WRAP_LOOP(parallel_loop_guided)
WRAP_LOOP(parallel_loop_nonmonotonic_dynamic)
WRAP_LOOP(parallel_loop_nonmonotonic_guided)
WRAP_RUNTIME_LOOP(parallel_loop_runtime)
WRAP_RUNTIME_LOOP(parallel_loop_nonmonotonic_runtime)
WRAP_RUNTIME_LOOP(parallel_loop_maybe_nonmonotonic_runtime)
WRAP_BARRIER(barrier, void, )
WRAP_BARRIER(loop_end, void, )
WRAP_BARRIER(sections_end, void, )
WRAP_BARRIER(barrier_cancel, bool, return)
WRAP_BARRIER(loop_end_cancel, bool, return)
WRAP_BARRIER(sections_end_cancel, bool, return)
/* clang-format on */

static unsigned (*real_parallel_reductions)(Body *, void *, unsigned, unsigned);
static void (*real_critical_start)(void), (*real_critical_end)(void);
static void (*real_critical_name_start)(void **), (*real_critical_name_end)(void **);

static unsigned wrap_parallel_reductions(Body *body, void *data, unsigned threads, unsigned flags)
{
    __attribute__((cleanup(end_team))) struct team team = begin_team(body, data);
    team.reductions = *(void **)data;
    return real_parallel_reductions(run_share, &team, threads, flags);
}

static void wrap_critical_start(void)
{
    openmp_await_critical(openmp_find_call(CALLER, current));
    real_critical_start();
    openmp_enter_critical();
}

static void wrap_critical_end(void)
{
    openmp_leave_critical();
    real_critical_end();
}

static void wrap_critical_name_start(void **name)
{
    openmp_await_critical(openmp_find_call(CALLER, current));
    real_critical_name_start(name);
    openmp_enter_critical();
}

static void wrap_critical_name_end(void **name)
{
    openmp_leave_critical();
    real_critical_name_end(name);
}

/* clang-format off */
#define ROW(name) {"GOMP_" #name, (void *)wrap_##name, (void **)&real_##name}

static const struct redirection redirections[] = {
    ROW(parallel), ROW(parallel_sections), ROW(parallel_reductions),
    ROW(parallel_loop_static), ROW(parallel_loop_dynamic), ROW(parallel_loop_guided),
    ROW(parallel_loop_nonmonotonic_dynamic), ROW(parallel_loop_nonmonotonic_guided),
    ROW(parallel_loop_runtime), ROW(parallel_loop_nonmonotonic_runtime),
    ROW(parallel_loop_maybe_nonmonotonic_runtime),
    ROW(barrier), ROW(loop_end), ROW(sections_end),
    ROW(barrier_cancel), ROW(loop_end_cancel), ROW(sections_end_cancel),
    ROW(critical_start), ROW(critical_end), ROW(critical_name_start), ROW(critical_name_end),
};
/* clang-format on */

/* The arguments are functions of the runtime. Of several copies of it, the first is wrapped. */
ADAPTER_EXPORT void acc_register_library(void *subscribe, void *unsubscribe, void *look_up);

void acc_register_library(void *subscribe, void *unsubscribe, void *look_up)
{
    (void)unsubscribe, (void)look_up;
    if (real_parallel)
        return;
    int saved_errno = errno;
    openmp_start(subscribe);
    redirect(subscribe, redirections, sizeof redirections / sizeof *redirections);
    errno = saved_errno;
}
