#include "probe-markers.h"

#include <sys/stat.h>

#include "adapters/adapters.h"
#include "libcvmarkers/batch-format.h"

/* An end is looked for among this many of the innermost. Past the second, the outer half is
 * forgotten. */
enum { MOST_SEARCHED = 256, MOST_OPEN = 1 << 18 };

typedef struct {
    Subject *subject;
    guint64 id;
    gint64 position; /* of its return address; a deeper call's is lower */
    guint64 return_address;
    gint64 maybe_left; /* when it last did something that may have ended it; or 0 */
    gint32 maybe_left_by;
    gboolean is_in_tail_call;
} Open;

typedef struct {
    gint32 pid;
    gboolean is_of_functions;
    guint64 owner; /* a thread's id, or a goroutine's address */
    GArray *opens;
} Stack;

struct ProbeMarkers {
    CtfStream *stream;
    gboolean keeps[2]; /* by is_function */
    guint64 pid_ns, next_id;
    GHashTable *stacks;
};

/* One hit, while it is dealt with. */
typedef struct {
    ProbeMarkers *markers;
    Stack *stack;
    Subject *subject;
    gint64 time, position;
    gint32 tid;
    guint64 top_word;
} Hit;

static guint hash_stack(const void *key)
{
    const Stack *stack = key;
    return (guint)((stack->owner + stack->pid) * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean equal_stacks(const void *a, const void *b)
{
    const Stack *left = a, *right = b;
    return left->pid == right->pid && left->owner == right->owner &&
           left->is_of_functions == right->is_of_functions;
}

static void stack_free(void *stack)
{
    g_array_unref(((Stack *)stack)->opens);
    g_free(stack);
}

static gboolean is_kept(const Providers *providers, const char *guid, const char *name)
{
    return cv_rule_keeps(cv_rule_for_series(cv_providers_match(providers, guid, name), ""),
                         CV_IMPORTANCE_NORMAL, 0);
}

ProbeMarkers *probe_markers_new(CtfStream *stream, const Providers *providers)
{
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    ProbeMarkers markers = {stream,
                            {is_kept(providers, USDT_GUID, USDT_PROVIDER),
                             is_kept(providers, FUNCTIONS_GUID, FUNCTIONS_PROVIDER)},
                            namespace.st_ino,
                            (guint64)g_random_int() << 32 | 1,
                            g_hash_table_new_full(hash_stack, equal_stacks, stack_free, NULL)};
    return g_memdup2(&markers, sizeof markers);
}

void probe_markers_free(ProbeMarkers *markers)
{
    if (!markers)
        return;
    g_hash_table_unref(markers->stacks);
    g_free(markers);
}

static guint64 write_marker(const Hit *hit, KernelEvent event)
{
    ProbeMarkers *markers = hit->markers;
    gboolean is_function = hit->subject->is_function;
    CTF_WRITE(markers->stream, event, hit->time, NUMBER(hit->stack->pid), NUMBER(hit->tid),
              NUMBER(markers->pid_ns), NUMBER(markers->next_id),
              TEXT(is_function ? FUNCTIONS_GUID : USDT_GUID),
              TEXT(is_function ? FUNCTIONS_PROVIDER : USDT_PROVIDER), TEXT(""), NUMBER(0),
              TEXT(hit->subject->text), TEXT(""));
    return markers->next_id++;
}

static Open *open_at(const Hit *hit, guint index)
{
    return &g_array_index(hit->stack->opens, Open, index);
}

/* NULL if there is none. */
static Open *innermost(const Hit *hit)
{
    return hit->stack->opens->len > 0 ? open_at(hit, hit->stack->opens->len - 1) : NULL;
}

static void leave(const Hit *hit, guint index)
{
    CTF_WRITE(hit->markers->stream, KERNEL_SPAN_LEAVE, hit->time, NUMBER(hit->stack->pid),
              NUMBER(hit->tid), NUMBER(hit->markers->pid_ns), NUMBER(open_at(hit, index)->id));
    g_array_remove_index(hit->stack->opens, index);
}

/* A stream's time never goes back, so this is a batch of one, whose records have times of their
 * own. */
static void leave_earlier(const Hit *hit, guint index)
{
    const Open *open = open_at(hit, index);
    guint64 time = (guint64)open->maybe_left << CV_TYPE_BITS | CV_RECORD_TIME;
    guint32 units[] = {(guint32)time,     time >> 32,     cv_record_head(CV_RECORD_FAR_LEAVE, 0, 0),
                       (guint32)open->id, open->id >> 32, CV_RECORD_PADDING};
    CTF_WRITE(hit->markers->stream, KERNEL_BATCH, hit->time, NUMBER(hit->stack->pid),
              NUMBER(open->maybe_left_by), NUMBER(hit->markers->next_id),
              WORDS(units, G_N_ELEMENTS(units) / 2), NUMBER(0), NUMBER(hit->markers->pid_ns));
    hit->markers->next_id += G_N_ELEMENTS(units);
    open->subject->cut += open->is_in_tail_call;
    g_array_remove_index(hit->stack->opens, index);
}

/* A tail call's callee begins at the same place as its caller, which then still lives. */
static void leave_vanished(const Hit *hit, gboolean is_entry)
{
    for (const Open *open; (open = innermost(hit)) && open->maybe_left;) {
        gboolean is_replaced = is_entry && open->position == hit->position &&
                               (open->subject == hit->subject || !open->is_in_tail_call ||
                                open->return_address != hit->top_word);
        if (open->position >= hit->position && !is_replaced)
            break;
        leave_earlier(hit, hit->stack->opens->len - 1);
    }
}

/* Its index, or -1. */
static int find_open(const Hit *hit, gint64 position)
{
    guint count = hit->stack->opens->len;
    for (guint i = count; i-- > 0 && count - i <= MOST_SEARCHED;)
        if (open_at(hit, i)->subject == hit->subject && open_at(hit, i)->position == position)
            return (int)i;
    return -1;
}

static void push(const Hit *hit)
{
    if (hit->stack->opens->len == MOST_OPEN)
        g_array_remove_range(hit->stack->opens, 0, MOST_OPEN / 2);
    Open open = {hit->subject, write_marker(hit, KERNEL_SPAN_ENTER), hit->position,
                 .return_address = hit->top_word};
    g_array_append_val(hit->stack->opens, open);
}

/* An earlier call at the same place ended unseen, and stays a span that was never left. */
static void enter(const Hit *hit)
{
    leave_vanished(hit, TRUE);
    int same = find_open(hit, hit->position);
    if (same >= 0 && hit->subject->loops && open_at(hit, same)->return_address == hit->top_word)
        return;
    if (same >= 0)
        g_array_remove_index(hit->stack->opens, same);
    push(hit);
}

/* What it tail-called returns with it. What is higher on the stack is another fiber's. */
static void finish_call(const Hit *hit, gboolean has_returned)
{
    Hit at_return = *hit;
    at_return.position -= has_returned ? (gint64)sizeof(guint64) : 0;
    leave_vanished(&at_return, FALSE);
    int found = find_open(hit, at_return.position);
    if (found < 0 || (!has_returned && open_at(hit, found)->return_address != hit->top_word))
        return;
    for (guint i = hit->stack->opens->len; i-- > (guint)found;)
        if (open_at(hit, i)->position == at_return.position)
            leave(hit, i);
}

static void note_maybe_left(const Hit *hit, Open *open, gboolean is_tail_call)
{
    open->maybe_left = hit->time;
    open->maybe_left_by = hit->tid;
    open->is_in_tail_call = is_tail_call;
}

static void take_function_hit(const Hit *hit, SiteRole roles)
{
    if (roles & SITE_LANDING)
        finish_call(hit, TRUE);
    if (roles & SITE_ENTER)
        enter(hit);
    if (roles & SITE_RETURN)
        finish_call(hit, FALSE);
    gboolean is_blind =
        (roles & SITE_JUMP) || ((roles & SITE_FOLLOWED_JUMP) && hit->subject->callees &&
                                hit->subject->callees->is_dropped);
    int jumper = is_blind ? find_open(hit, hit->position) : -1;
    if (jumper >= 0)
        note_maybe_left(hit, open_at(hit, jumper), TRUE);
    /* The catcher's callee has its return address where that of any call that threw was. */
    while ((roles & SITE_CATCH) && innermost(hit) && innermost(hit)->position <= hit->position)
        leave(hit, hit->stack->opens->len - 1);
    for (guint i = 0; (roles & SITE_LONG_JUMP) && i < hit->stack->opens->len; i++)
        if (open_at(hit, i)->position >= hit->position)
            note_maybe_left(hit, open_at(hit, i), FALSE);
}

/* One probe may both end a span and begin the next. */
static void take_usdt_hit(const Hit *hit, SiteRole roles)
{
    int found = roles & SITE_END ? find_open(hit, hit->position) : -1;
    if (found >= 0)
        leave(hit, found);
    hit->subject->unmatched += roles == SITE_END && found < 0;
    if (roles & SITE_BEGIN)
        push(hit);
    if (roles & SITE_FLAG)
        write_marker(hit, KERNEL_FLAG);
}

void probe_markers_add(ProbeMarkers *markers, const ProbeSite *site, const Record *record,
                       const ProbeHit *hit)
{
    gboolean is_function = site->fetch != FETCH_NOTHING;
    if (!markers->keeps[is_function])
        return;
    Stack key = {record->pid, is_function,
                 site->fetch == FETCH_GO_FRAME ? hit->goroutine : (guint64)record->tid, NULL};
    Stack *stack = g_hash_table_lookup(markers->stacks, &key);
    if (!stack) {
        key.opens = g_array_new(FALSE, FALSE, sizeof(Open));
        g_hash_table_add(markers->stacks, stack = g_memdup2(&key, sizeof key));
    }
    /* A goroutine's stack moves, so a place on it counts from its end. */
    (is_function ? take_function_hit : take_usdt_hit)(
        &(Hit){markers, stack, site->subject, record->time,
               (gint64)(hit->stack_pointer - hit->goroutine_stack_end), record->tid, hit->top_word},
        site->roles);
    if (stack->opens->len == 0)
        g_hash_table_remove(markers->stacks, stack);
}

void probe_markers_settle(ProbeMarkers *markers, gint64 time)
{
    GHashTableIter stacks;
    g_hash_table_iter_init(&stacks, markers->stacks);
    for (void *stack; g_hash_table_iter_next(&stacks, &stack, NULL);) {
        Hit hit = {markers, stack, .time = time};
        for (guint i = hit.stack->opens->len; i-- > 0;)
            if (open_at(&hit, i)->is_in_tail_call)
                leave_earlier(&hit, i);
    }
    g_hash_table_remove_all(markers->stacks);
}
