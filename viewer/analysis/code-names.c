#include "code-names.h"

#include <string.h>

#include "viewer/format/directory.h"

/* How their names begin, after any underscores and glibc's "GI_". */
static const char *const overhead_functions[] = {"pthread_mutex_",
                                                 "pthread_spin_",
                                                 "pthread_cond_",
                                                 "pthread_rwlock_",
                                                 "pthread_barrier_",
                                                 "pthread_yield",
                                                 "sched_yield",
                                                 "thrd_yield",
                                                 "sem_wait",
                                                 "sem_timedwait",
                                                 "sem_trywait",
                                                 "sem_post",
                                                 "new_sem_",
                                                 "lll_",
                                                 "futex_",
                                                 "gomp_",
                                                 "kmp_",
                                                 NULL};

static const char *const overhead_modules[] = {"libgomp", "libomp", "libiomp", "libtbb", NULL};

static gboolean has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static const char *module_of(const Timeline *timeline, const Frame *frame)
{
    return path_last_part(timeline_text(timeline, frame->module));
}

static char *name_module(const char *module)
{
    if (!*module || *module == '[')
        return g_strdup(*module ? module : "[unknown code]");
    const char *version = strstr(module, ".so.");
    gsize length = version ? version - module + strlen(".so") : strlen(module);
    return g_strdup_printf("[%.*s]", (int)length, module);
}

static char *name_frame(const Timeline *timeline, const Frame *frame)
{
    const char *function = timeline_text(timeline, frame->function);
    const char *offset = g_strrstr(function, "+0x");
    if (!*function || (offset && offset[3 + strspn(offset + 3, "0123456789abcdef")] == '\0'))
        return name_module(module_of(timeline, frame));
    return g_strdup(function);
}

static gboolean is_in_tracer(const Timeline *timeline, guint32 stack)
{
    while (stack && timeline_frame(timeline, stack)->origin != ORIGIN_TRACER)
        stack = timeline->nodes[stack].caller;
    return stack != 0;
}

char *code_name_running(const Timeline *timeline, guint32 stack)
{
    if (!stack || is_in_tracer(timeline, stack))
        return g_strdup(stack ? "[tracer]" : "[no stack]");
    /* "fetch_add" or "operator[]" from a system header says less than the function it is in. */
    while (timeline_frame(timeline, stack)->is_inlined &&
           timeline_frame(timeline, stack)->origin != ORIGIN_OWN && timeline->nodes[stack].caller)
        stack = timeline->nodes[stack].caller;
    return name_frame(timeline, timeline_frame(timeline, stack));
}

char *code_name_waiting(const Timeline *timeline, guint32 stack)
{
    const Frame *own = timeline_own_frame(timeline, stack);
    if (own->function || !stack)
        return stack ? name_frame(timeline, own) : NULL;
    guint32 node = stack;
    while (node && timeline_frame(timeline, node)->origin != ORIGIN_LIBRARY)
        node = timeline->nodes[node].caller;
    return name_frame(timeline, timeline_frame(timeline, node ? node : stack));
}

static gboolean is_overhead_function(const char *name)
{
    name += strspn(name, "_");
    if (g_str_has_prefix(name, "GI_"))
        name += strlen("GI") + strspn(name + strlen("GI"), "_");
    return has_any_prefix(name, overhead_functions);
}

gboolean code_is_overhead(const Timeline *timeline, guint32 stack)
{
    if (is_in_tracer(timeline, stack))
        return TRUE;
    /* A parallel runtime calls all the work too, so look no further out than libc's caller. */
    for (guint32 node = stack; node; node = timeline->nodes[node].caller) {
        const Frame *frame = timeline_frame(timeline, node);
        if (is_overhead_function(timeline_text(timeline, frame->function)))
            return TRUE;
        if (frame->origin != ORIGIN_RUNTIME && !frame->is_inlined)
            return has_any_prefix(module_of(timeline, frame), overhead_modules);
    }
    return FALSE;
}
