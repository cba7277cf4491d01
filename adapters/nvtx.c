/*
 * An injection library of NVTX, which each of a program's files that uses NVTX loads at its first
 * call. Debian has no free package of NVTX's header, so the little that we need is declared here.
 */
#include <cvmarkers.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

#include "adapters.h"

typedef void (*Callback)(void);
typedef const void *TableFinder(uint32_t id);

struct callback_table {
    size_t size;
    int (*find_slots)(int module, Callback ***slots, unsigned *count);
};

struct attributes {
    uint16_t version, size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

enum { TABLE_OF_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { MESSAGE_NARROW = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

/* What a push and a pop return without a tool. */
enum { NO_DEPTH = -2 };

/* A domain, or a registered string. Each lasts for ever, and there is one for each text. */
struct named {
    struct named *next;
    cv_series *series;
    char text[];
};

struct pushed {
    const struct named *domain;
    cv_span span;
};

enum { BUCKETS = 1024 };

static cv_writer *writer;
static cv_series *default_series, *thread_names, *category_names;
static locale_t unicode;
static pthread_key_t stack_key;
static _Atomic(struct named *) domains[BUCKETS], strings[BUCKETS];

/* A range's id has room for a span's id alone. The rest is the same for all that we enter. */
static _Atomic uint64_t span_detail;

static _Thread_local struct {
    struct pushed *items;
    size_t count, room, lost; /* the last are above the others, and found no memory */
} stack;

/* The caller frees it. */
static char *narrow(const wchar_t *wide)
{
    int saved_errno = errno;
    locale_t before = uselocale(unicode);
    size_t size = wide ? wcsnlen(wide, CV_TEXT_MAX) * MB_CUR_MAX + 1 : 1;
    char *text = calloc(1, size);
    if (text && wide)
        wcsrtombs(text, &wide, size - 1, &(mbstate_t){0});
    uselocale(before);
    errno = saved_errno;
    return text;
}

static void free_text(char **text)
{
    free(*text);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define NARROWED(name, wide) __attribute__((cleanup(free_text))) char *(name) = narrow(wide)

static struct named *intern(_Atomic(struct named *) *table, const char *text)
{
    unsigned hash = 0;
    text = text ? text : "";
    for (const char *letter = text; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    struct named *first = table[hash % BUCKETS];
    for (struct named *known = first; known; known = known->next)
        if (strcmp(known->text, text) == 0)
            return known;
    size_t size = strlen(text) + 1;
    struct named *made = malloc(sizeof *made + size);
    if (!made)
        return NULL;
    made->next = first;
    made->series = table == domains ? cv_series_create(writer, text) : NULL;
    memcpy(made->text, text, size);
    if (atomic_compare_exchange_strong(&table[hash % BUCKETS], &first, made))
        return made;
    cv_series_destroy(made->series);
    free(made);
    return intern(table, text); /* NOLINT(misc-no-recursion) */
}

static cv_span emit(const struct named *domain, const struct attributes *event, bool is_span)
{
    static const struct attributes none;
    cv_series *series = domain && domain->series ? domain->series : default_series;
    event = event ? event : &none;
    int category = (int)(event->category & INT_MAX);
    char *converted = event->message_type == MESSAGE_WIDE ? narrow(event->message) : NULL;
    const char *text = event->message_type == MESSAGE_NARROW ? event->message
                       : event->message_type == MESSAGE_REGISTERED && event->message
                           ? ((const struct named *)event->message)->text
                           : converted;
    cv_span span = {0};
    if (is_span)
        span = cv_span_enter_ex_text(series, CV_IMPORTANCE_NORMAL, category, text);
    else
        cv_flag_ex_text(series, CV_IMPORTANCE_NORMAL, category, text);
    free(converted);
    return span;
}

static void mark_in(const struct named *domain, const struct attributes *event)
{
    emit(domain, event, false);
}

static uint64_t start_in(const struct named *domain, const struct attributes *event)
{
    cv_span span = emit(domain, event, true);
    if (span.id && atomic_load_explicit(&span_detail, memory_order_relaxed) != span.detail)
        span_detail = span.detail;
    return span.id;
}

static void end_in(const struct named *domain, uint64_t id)
{
    (void)domain;
    cv_span_leave((cv_span){id, span_detail});
}

static void free_stack(void *items)
{
    free(items);
    memset(&stack, 0, sizeof stack);
}

static int push_in(const struct named *domain, const struct attributes *event)
{
    if (stack.count == stack.room && !stack.lost) {
        struct pushed *items = reallocarray(stack.items, 2 * stack.room + 16, sizeof *items);
        if (items) {
            stack.items = items;
            stack.room = 2 * stack.room + 16;
            pthread_setspecific(stack_key, items);
        }
    }
    if (stack.count == stack.room)
        stack.lost++;
    else
        stack.items[stack.count++] = (struct pushed){domain, emit(domain, event, true)};
    return NO_DEPTH;
}

/* Each domain's ranges nest on their own. */
static int pop_in(const struct named *domain)
{
    size_t above = stack.lost ? 0 : stack.count;
    stack.lost -= stack.lost > 0;
    while (above > 0 && stack.items[above - 1].domain != domain)
        above--;
    if (above > 0) {
        cv_span_leave(stack.items[above - 1].span);
        memmove(stack.items + above - 1, stack.items + above,
                (stack.count-- - above) * sizeof *stack.items);
    }
    return NO_DEPTH;
}

/* Defines NAME, NAME_narrow and NAME_wide, for the default domain. */
#define DEFINE_FORMS(type, finish, name)                                                           \
    static type name(const struct attributes *event)                                               \
    {                                                                                              \
        finish name##_in(NULL, event);                                                             \
    }                                                                                              \
    static type name##_narrow(const char *text)                                                    \
    {                                                                                              \
        finish name(&(struct attributes){.message_type = MESSAGE_NARROW, .message = text});        \
    }                                                                                              \
    static type name##_wide(const wchar_t *text)                                                   \
    {                                                                                              \
        finish name(&(struct attributes){.message_type = MESSAGE_WIDE, .message = text});          \
    }

/* clang-format off */
DEFINE_FORMS(void, , mark)
DEFINE_FORMS(uint64_t, return, start)
DEFINE_FORMS(int, return, push)
/* clang-format on */

static void end(uint64_t id)
{
    end_in(NULL, id);
}

static int pop(void)
{
    return pop_in(NULL);
}

static void name_category_in(const struct named *domain, uint32_t category, const char *name)
{
    cv_message_ex(category_names, CV_IMPORTANCE_NORMAL, (int)(category & INT_MAX), "%s%s%s",
                  domain ? domain->text : "", domain ? ": " : "", name ? name : "");
}

static void name_category_in_wide(const struct named *domain, uint32_t category,
                                  const wchar_t *wide)
{
    NARROWED(name, wide);
    name_category_in(domain, category, name);
}

static void name_category(uint32_t category, const char *name)
{
    name_category_in(NULL, category, name);
}

static void name_category_wide(uint32_t category, const wchar_t *wide)
{
    name_category_in_wide(NULL, category, wide);
}

/* The program could see a change of the kernel's name. Some pass pthread_self() for the id. */
static void name_thread(uint32_t id, const char *name)
{
    id = id == (uint32_t)pthread_self() ? (uint32_t)syscall(SYS_gettid) : id;
    cv_message_ex_text(thread_names, CV_IMPORTANCE_NORMAL, (int)(id & INT_MAX), name);
}

static void name_thread_wide(uint32_t id, const wchar_t *wide)
{
    NARROWED(name, wide);
    name_thread(id, name);
}

static const struct named *register_string(const struct named *domain, const char *text)
{
    (void)domain;
    return intern(strings, text);
}

static const struct named *register_string_wide(const struct named *domain, const wchar_t *wide)
{
    NARROWED(text, wide);
    return register_string(domain, text);
}

static const struct named *create_domain(const char *name)
{
    return intern(domains, name);
}

static const struct named *create_domain_wide(const wchar_t *wide)
{
    NARROWED(name, wide);
    return create_domain(name);
}

/* By NVTX's numbers for its functions. NVTX makes those that stay NULL do nothing. */
/* clang-format off */
#define AS(function) ((Callback)(function))
static const Callback core[] = {
    [1] = AS(mark), AS(mark_narrow), AS(mark_wide),
    [4] = AS(start), AS(start_narrow), AS(start_wide), AS(end),
    [8] = AS(push), AS(push_narrow), AS(push_wide), AS(pop),
    [12] = AS(name_category), AS(name_category_wide), AS(name_thread), AS(name_thread_wide),
}, of_domains[] = {
    [1] = AS(mark_in), AS(start_in), AS(end_in), AS(push_in), AS(pop_in),
    [8] = AS(name_category_in), AS(name_category_in_wide),
    [10] = AS(register_string), AS(register_string_wide), AS(create_domain), AS(create_domain_wide),
};
/* clang-format on */

static void subscribe(const struct callback_table *table, int module, const Callback *callbacks,
                      size_t count)
{
    Callback **slots;
    unsigned slot_count;
    if (!table->find_slots(module, &slots, &slot_count))
        return;
    for (size_t i = 0; i < count && i < slot_count; i++)
        if (callbacks[i] && slots[i])
            *slots[i] = callbacks[i];
}

static void set_up(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    writer = cv_writer_create(NVTX_GUID, NVTX_PROVIDER);
    thread_names = cv_series_create(writer, NVTX_THREAD_NAMES);
    category_names = cv_series_create(writer, "Category names");
    default_series =
        pthread_key_create(&stack_key, free_stack) ? NULL : cv_series_create(writer, "");
}

ADAPTER_EXPORT int InitializeInjectionNvtx2(TableFinder *find_table);

int InitializeInjectionNvtx2(TableFinder *find_table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* NVTX would have used a tool that was preloaded, if we had not been named. */
    int (*preloaded)(TableFinder *) =
        (int (*)(TableFinder *))dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject");
    if (preloaded)
        return preloaded(find_table);
    dlerror();
    int saved_errno = errno;
    pthread_once(&once, set_up);
    errno = saved_errno;
    const struct callback_table *table = find_table(TABLE_OF_CALLBACKS);
    if (!table || !default_series)
        return 0;
    subscribe(table, MODULE_CORE, core, sizeof core / sizeof *core);
    subscribe(table, MODULE_DOMAINS, of_domains, sizeof of_domains / sizeof *of_domains);
    return 1;
}
