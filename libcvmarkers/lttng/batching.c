#include "batching.h"

#include <errno.h>
#include <link.h>
#include <lttng/ust-thread.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <time.h>

#include "libcvmarkers/providers/guid.h"
#include "libcvmarkers/text.h"
#include "pool.h"

/*
 * The executable's read-only memory, where an address stands for one text for ever. A library's is
 * no such place, since another may be loaded where it was.
 */
static struct dl_phdr_info executable;

static int take_if_executable(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if ((uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR))
        executable = *object;
    return executable.dlpi_phnum;
}

static void locate_literals(void)
{
    dl_iterate_phdr(take_if_executable, NULL);
}

/* Safe in a signal handler. */
static bool is_literal(const char *text)
{
    for (int i = 0; i < executable.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &executable.dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            (uintptr_t)text - executable.dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

enum {
    EMPTY = 1, /* the units of a batch without records */
    LONGEST_TEXT = 2048,
    LONGEST_NAMES = CV_GUID_LENGTH + 1 + 2 * CV_TEXT_BUFFER(CV_NAME_MAX),
    MARKERS_BETWEEN_TRIES = 64, /* for a slot, while there is none */
    SECOND_NS = 1000000000,
};

/* A thread's own ids are within this of its latest. Those of others are scattered over 2^63. */
#define OWN_IDS (UINT64_C(1) << 40)

static __thread struct {
    struct cv_batch batch;
    uint64_t time; /* of the last time record */
    uint32_t used; /* while locked: the slot's, and the units that are not yet published */
    uint8_t wait;  /* markers until the next try for a slot */
    bool is_prepared, has_slot, has_forked, has_ended;
} thread __attribute__((tls_model("initial-exec")));

ptrdiff_t cv_batching_offset;
static pthread_key_t thread_end;
static bool has_key;

static bool lock(struct cv_batch *batch)
{
    if (!cv_pool_is_usable() || batch->state == CV_BATCH_BUSY)
        return false;
    cv_batch_set_state(batch, CV_BATCH_BUSY);
    if (thread.has_slot)
        thread.used = cv_batch_used(batch);
    return true;
}

static void unlock(struct cv_batch *batch)
{
    if (thread.has_slot)
        /* The recorder sees whole records only. */
        atomic_store_explicit(&batch->slot->used, thread.used, memory_order_release);
    cv_batch_set_state(batch, thread.has_slot && *batch->window ? CV_BATCH_QUICK : CV_BATCH_SLOW);
}

/* No site is at unit 0, as that stands for none in the slot's tables. */
static void begin_batch(struct cv_batch *batch)
{
    struct cv_slot *slot = batch->slot;
    memset(slot->hints, 0, sizeof slot->hints);
    memset(slot->by_content, 0, sizeof slot->by_content);
    slot->units[0] = CV_RECORD_PADDING;
    slot->first_span = batch->first_span += CV_SLOT_UNITS;
    cv_slot_open(slot);
    thread.used = EMPTY;
    batch->anchor = thread.time = 0;
}

/* Leaves the slot sealed. While no session takes batches it fails, and leaves all as it was. */
static bool send_batch(struct cv_batch *batch)
{
    struct cv_slot *slot = batch->slot;
    if (!cv_tracepoints_take_batches())
        return false;
    /* The recorder has finished with what it has taken, and takes no more. */
    uint64_t claim = atomic_fetch_or(&slot->claim, CV_CLAIM_SEALED);
    uint32_t taken = cv_claim_taken(claim);
    if (taken >= thread.used || thread.used == EMPTY)
        return true;
    if (thread.used % 2)
        slot->units[thread.used] = CV_RECORD_PADDING;
    bool is_written = cv_tracepoints_fire_batch(slot, taken, thread.used);
    if (!is_written && !cv_tracepoints_take_batches()) {
        atomic_fetch_and(&slot->claim, ~CV_CLAIM_SEALED);
        return false;
    }
    uint32_t lost = is_written ? 0 : cv_records_count_events(slot->units, taken, thread.used);
    atomic_store_explicit(&slot->used, 0, memory_order_release);
    if (lost)
        cv_pool_count_lost(lost - 1);
    return true;
}

static bool renew_batch(struct cv_batch *batch)
{
    if (!send_batch(batch))
        return false;
    begin_batch(batch);
    return true;
}

void cv_batching_prepare_thread(void)
{
    if (thread.is_prepared || !cv_pool_is_usable())
        return;
    lttng_ust_init_thread();
    /* Without the destructor, the recorder frees the slot when it finds the thread gone. */
    if (has_key)
        pthread_setspecific(thread_end, &thread_end);
    thread.is_prepared = true;
}

static bool acquire_slot(struct cv_batch *batch)
{
    if (thread.has_ended || thread.wait-- > 0)
        return false;
    thread.wait = MARKERS_BETWEEN_TRIES;
    cv_batching_prepare_thread();
    struct cv_identity *self = cv_identity();
    if (!cv_pool_acquire(batch, self))
        return false;
    thread.has_slot = true;
    batch->first_span = cv_identity_new_span(self) | CV_BATCH_SPAN;
    begin_batch(batch);
    return true;
}

/* Locks the batch, if it has room or can get it for `units` and a time record. */
static bool lock_with_room(struct cv_batch *batch, size_t units)
{
    if (!lock(batch))
        return false;
    if ((thread.has_slot || acquire_slot(batch)) &&
        (thread.used + units + CV_TIME_UNITS <= CV_SLOT_UNITS || renew_batch(batch)))
        return true;
    unlock(batch);
    return false;
}

static uint64_t read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

/*
 * The anchor is taken after the clock, so that cycles give a time that is a little early, and the
 * next reading does not go back. If something came between the two, there is no anchor.
 */
static uint64_t read_clock_and_anchor(struct cv_batch *batch)
{
    uint64_t before = cv_cycles(), now = read_clock(), after = cv_cycles();
    batch->anchor = after - before < *batch->window / 128 ? after : 0;
    return now;
}

/* Gives the nanoseconds since the last time record, and first writes one if it must. */
static uint32_t stamp(struct cv_batch *batch)
{
    uint32_t elapsed;
    bool has_cycles = *batch->window != 0;
    if (has_cycles && cv_batch_read_cycles(batch, &elapsed))
        return elapsed;
    uint64_t now = has_cycles ? read_clock_and_anchor(batch) : read_clock();
    if (!has_cycles && now - thread.time < CV_NUMBERS)
        return (uint32_t)(now - thread.time);
    thread.time = now;
    uint64_t record = now << CV_TYPE_BITS | CV_RECORD_TIME;
    memcpy(&batch->slot->units[thread.used], &record, sizeof record);
    thread.used += CV_TIME_UNITS;
    return 0;
}

static uint32_t units_for(size_t bytes)
{
    return (uint32_t)((bytes + CV_UNIT - 1) / CV_UNIT);
}

/* The padding is zeroed, or it would carry bytes of earlier texts. */
static char *put_last_string(char *out, const char *text, size_t length)
{
    out = mempcpy(out, text, length);
    do
        *out++ = '\0';
    while ((uintptr_t)out % CV_UNIT);
    return out;
}

static uint16_t define_site(struct cv_slot *slot, struct cv_key key, const char *text,
                            size_t length)
{
    const struct cv_source *source = key.source;
    uint32_t place = thread.used;
    struct cv_site *site = cv_slot_site(slot, place);
    site->style = key.style;
    site->category = key.category;
    site->series = __atomic_load_n(&source->number, __ATOMIC_RELAXED);
    char *out = mempcpy(site->strings, text, length);
    *out++ = '\0';
    out = stpcpy(stpcpy(out, source->guid) + 1, source->provider) + 1;
    out = put_last_string(out, source->series, strlen(source->series));
    uint32_t size = units_for((size_t)(out - (char *)site));
    site->head = cv_record_head(CV_RECORD_SITE, place, size);
    thread.used += size;
    return (uint16_t)place;
}

static bool is_site_of(const struct cv_site *site, struct cv_key key, const char *text)
{
    return site->style == key.style && site->category == key.category &&
           site->series == __atomic_load_n(&key.source->number, __ATOMIC_RELAXED) &&
           strcmp(site->strings, text) == 0;
}

/* FNV-1a. */
static uint32_t hash_site(struct cv_key key, const char *text, size_t length)
{
    uint32_t hash = 0x811c9dc5 ^ (uint32_t)(uintptr_t)key.source ^ (uint32_t)key.category;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x01000193;
    return hash ^ hash >> 16;
}

static uint16_t intern_site(struct cv_slot *slot, struct cv_key key, const char *text,
                            size_t length)
{
    for (uint32_t i = hash_site(key, text, length);; i++) {
        uint16_t *place = &slot->by_content[i % CV_CONTENTS];
        if (!*place)
            return *place = define_site(slot, key, text, length);
        if (is_site_of(cv_slot_site(slot, *place), key, text))
            return *place;
    }
}

static void leave_hint(struct cv_slot *slot, struct cv_key key, const char *text, uint16_t site)
{
    if (key.category >= INT16_MIN && key.category <= INT16_MAX && !strchr(text, '%'))
        *cv_hint_find(slot, key, text) =
            (struct cv_hint){text, cv_hint_tag(key, is_literal(text)), (int16_t)key.category, site};
}

/* Returns the record's id. */
static uint64_t put_record(struct cv_batch *batch, uint32_t head, const void *data, size_t size)
{
    enum cv_record_type type = cv_record_type(head);
    uint64_t id = batch->first_span + thread.used;
    uint32_t *record = &batch->slot->units[thread.used], units = 1;
    record[0] = head;
    if (type == CV_RECORD_FORMATTED) {
        put_last_string((char *)&record[2], data, size);
        record[1] = units = 2 + units_for(size + 1);
    } else if (type == CV_RECORD_VALUE || type == CV_RECORD_FAR_LEAVE) {
        memcpy(&record[1], data, size);
        units = CV_WIDE_UNITS;
    }
    thread.used += units;
    return id;
}

uint64_t cv_batching_add(const struct cv_marker *marker)
{
    if (!cv_pool_is_usable())
        return 0;
    struct cv_batch *batch = &thread.batch;
    bool is_formatted = *marker->format;
    const char *shared = is_formatted ? marker->format : marker->text;
    size_t length = strlen(shared), own_length = is_formatted ? strlen(marker->text) : 0;
    size_t most = sizeof(struct cv_site) + length + 1 + LONGEST_NAMES + own_length + 1;
    if (length + own_length > LONGEST_TEXT ||
        !lock_with_room(batch, units_for(most) + 1 + CV_WIDE_UNITS))
        return 0;

    struct cv_key key = {marker->source, cv_style(marker->kind, marker->importance),
                         marker->category};
    uint16_t site = intern_site(batch->slot, key, shared, length);
    leave_hint(batch->slot, key, shared, site);
    enum cv_record_type type = is_formatted                      ? CV_RECORD_FORMATTED
                               : marker->kind == CV_KIND_COUNTER ? CV_RECORD_VALUE
                                                                 : CV_RECORD_MARK;
    uint32_t head = cv_record_head(type, site, stamp(batch));
    uint64_t id = is_formatted ? put_record(batch, head, marker->text, own_length)
                               : put_record(batch, head, &marker->value, sizeof marker->value);
    unlock(batch);
    return id;
}

/* A child's leave of its parent's span must not reach a reader after the parent's own. */
static bool may_be_inherited(enum cv_kind kind, uint64_t id)
{
    return thread.has_forked && kind != CV_KIND_FLOW &&
           (!thread.has_slot || thread.batch.first_span + CV_SLOT_UNITS - id > OWN_IDS);
}

bool cv_batching_leave(enum cv_kind kind, uint64_t id)
{
    struct cv_batch *batch = &thread.batch;
    if (may_be_inherited(kind, id) || !lock_with_room(batch, CV_WIDE_UNITS))
        return false;
    uint32_t elapsed = stamp(batch);
    uint64_t distance = batch->first_span + thread.used - id;
    uint32_t head = distance < CV_REFERENCES
                        ? cv_record_head(CV_RECORD_LEAVE, (uint32_t)distance, elapsed)
                        : cv_record_head(CV_RECORD_FAR_LEAVE, 0, elapsed);
    put_record(batch, head, &id, sizeof id);
    unlock(batch);
    return true;
}

static void end_thread(void *unused)
{
    (void)unused;
    struct cv_batch *batch = &thread.batch;
    thread.has_ended = true;
    if (!lock(batch))
        return;
    if (thread.has_slot && send_batch(batch)) {
        thread.has_slot = false;
        cv_pool_give_back(batch->slot);
    }
    unlock(batch);
}

/* The child may leave a span that is open now, and a reader is to see the enter first. */
static void before_fork(void)
{
    struct cv_batch *batch = &thread.batch;
    if (!lock(batch))
        return;
    int saved_errno = errno;
    if (thread.has_slot)
        renew_batch(batch);
    errno = saved_errno;
    unlock(batch);
}

/* A signal handler may have forked in the midst of a marker. That child's markers are plain. */
static void after_fork_in_child(void)
{
    int saved_errno = errno;
    cv_pool_inherit(thread.batch.state == CV_BATCH_BUSY);
    /*
     * Without an anchor the fast paths write nothing, even one that has already passed its first
     * test.
     */
    thread.batch.anchor = 0;
    thread.has_slot = false;
    thread.has_forked = true;
    thread.wait = 0;
    errno = saved_errno;
}

__attribute__((constructor)) static void start_batching(void)
{
    cv_batching_offset = (char *)&thread.batch - (char *)cv_thread_pointer();
    if (!cv_pool_open())
        return;
    locate_literals();
    has_key = pthread_key_create(&thread_end, end_thread) == 0;
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    cv_batching_prepare_thread();
}
