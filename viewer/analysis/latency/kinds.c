#include "kinds.h"

#include <string.h>

#include "viewer/format/error.h"

/* With "0x", a fraction, or the letters and dashes of a hash or a UUID. It may be 0. */
static gsize measure_number(const char *text, gboolean begins_word)
{
    enum { SHORTEST_HASH = 7 };
    static const char digits[] = "0123456789", hex[] = "0123456789abcdefABCDEF";
    if (begins_word && g_ascii_isxdigit(*text)) {
        gsize prefix = g_str_has_prefix(text, "0x") ? strlen("0x") : 0;
        gsize length = strspn(text + prefix, hex) + prefix;
        gboolean is_hash = length >= SHORTEST_HASH;
        while (is_hash && text[length] == '-' && g_ascii_isxdigit(text[length + 1]))
            length += 1 + strspn(text + length + 1, hex);
        if ((prefix || is_hash) && !g_ascii_isalnum(text[length]) && strcspn(text, digits) < length)
            return length;
    }
    gsize length = g_ascii_isdigit(*text) ? strspn(text, digits) : 0;
    while (length && text[length] == '.' && g_ascii_isdigit(text[length + 1]))
        length += 1 + strspn(text + length + 1, digits);
    return length;
}

static const char *fold_numbers(const char *text, GString *folded)
{
    g_string_truncate(folded, 0);
    for (const char *at = text; *at;) {
        gsize length = measure_number(at, at == text || !g_ascii_isalnum(at[-1]));
        if (length)
            g_string_append(folded, "%d");
        else
            g_string_append_c(folded, *at);
        at += MAX(length, 1);
    }
    return folded->str;
}

/* The numbers in the name of a function, a probe or a line are part of that name. */
static gboolean is_named_by_code(const Timeline *timeline, const Marker *marker)
{
    return marker_is_from(timeline, marker, OPENMP_GUID) || marker_is_from_probe(timeline, marker);
}

/* "%s" says no more than a _text form does. */
static gboolean has_format(const Timeline *timeline, const Marker *marker)
{
    const char *format = timeline_text(timeline, marker->format);
    return marker->format == marker->text
               ? is_named_by_code(timeline, marker)
               : strcmp(format, "%s") != 0 && strcmp(format, "%.*s") != 0;
}

static const char *find_wording(const Timeline *timeline, const Marker *marker, GString *buffer)
{
    return has_format(timeline, marker)
               ? timeline_text(timeline, marker->format)
               : fold_numbers(timeline_text(timeline, marker->text), buffer);
}

gboolean markers_are_alike(const Timeline *timeline, const Marker *one, const Marker *other)
{
    if (one->type != other->type || has_format(timeline, one))
        return one->type == other->type && one->format == other->format;
    g_autoptr(GString) left = g_string_new(NULL), right = g_string_new(NULL);
    return g_str_equal(find_wording(timeline, one, left), find_wording(timeline, other, right));
}

typedef struct {
    const char *wording;
    guint32 guid, provider, series, thread, type;
} Key;

static guint hash_key(const void *data)
{
    const Key *key = data;
    return (g_str_hash(key->wording) * 31 + key->series) * 31 + key->thread;
}

static gboolean equal_keys(const void *a, const void *b)
{
    const Key *left = a, *right = b;
    return left->guid == right->guid && left->provider == right->provider &&
           left->series == right->series && left->thread == right->thread &&
           left->type == right->type && g_str_equal(left->wording, right->wording);
}

static Key key_of(const Timeline *timeline, const Marker *span, Grouping by, GString *buffer)
{
    const Channel *channel = &timeline->channels[span->channel];
    return (Key){by == BY_TEXT ? timeline_text(timeline, span->text)
                               : find_wording(timeline, span, buffer),
                 channel->guid,
                 channel->provider,
                 channel->series,
                 by == BY_THREAD ? channel->thread : 0,
                 span->type};
}

static Kind *kind_new(const Timeline *timeline, const Marker *first, const char *format)
{
    Kind *kind = g_new(Kind, 1);
    *kind = (Kind){first, g_strdup(format), g_array_new(FALSE, FALSE, sizeof(Timed)),
                   g_ptr_array_new(), .is_folded = !has_format(timeline, first)};
    return kind;
}

void kind_free(Kind *kind)
{
    if (!kind)
        return;
    g_free(kind->format);
    g_array_unref(kind->sorted);
    g_ptr_array_unref(kind->unfinished);
    g_free(kind);
}

static void add_span(Kind *kind, const Marker *span)
{
    kind->total += span->duration;
    kind->texts_differ |= span->text != kind->first->text;
    if (span->is_open || span->is_cut)
        g_ptr_array_add(kind->unfinished, (void *)span);
    else
        g_array_append_vals(kind->sorted, &(Timed){span->duration, span}, 1);
}

static int compare_durations(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    gint64 left = ((const Timed *)a)->duration, right = ((const Timed *)b)->duration;
    return (left > right) - (left < right);
}

static int compare_totals(const void *a, const void *b)
{
    gint64 left = (*(Kind *const *)a)->total, right = (*(Kind *const *)b)->total;
    return (left < right) - (left > right);
}

GPtrArray *kinds_find(const Selection *selection, Grouping by)
{
    const Timeline *timeline = selection->timeline;
    GPtrArray *kinds = g_ptr_array_new_with_free_func((GDestroyNotify)kind_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(hash_key, equal_keys, g_free, NULL);
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (const Marker *span = timeline->markers; span < timeline->markers + timeline->marker_count;
         span++) {
        if (!marker_is_timed(span) || !selection_has_marker(selection, span))
            continue;
        Key key = key_of(timeline, span, by, buffer);
        Kind *kind = g_hash_table_lookup(by_key, &key);
        if (!kind) {
            g_ptr_array_add(kinds, kind = kind_new(timeline, span, key.wording));
            key.wording = kind->format;
            g_hash_table_insert(by_key, g_memdup2(&key, sizeof key), kind);
        }
        add_span(kind, span);
    }
    for (guint i = 0; i < kinds->len; i++)
        cancellation_sort(selection->cancellation, ((Kind *)kinds->pdata[i])->sorted,
                          compare_durations, NULL);
    g_ptr_array_sort(kinds, compare_totals);
    return kinds;
}

Kind *kind_around(const Selection *selection, const Marker *span)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(GString) buffer = g_string_new(NULL);
    Key wanted = key_of(timeline, span, BY_FORMAT, buffer);
    Kind *kind = kind_new(timeline, span, wanted.wording);
    wanted.wording = kind->format;
    for (const Marker *other = timeline->markers;
         other < timeline->markers + timeline->marker_count && !selection_is_cancelled(selection);
         other++) {
        if (other->type != span->type)
            continue;
        Key key = key_of(timeline, other, BY_FORMAT, buffer);
        if (equal_keys(&key, &wanted))
            add_span(kind, other);
    }
    cancellation_sort(selection->cancellation, kind->sorted, compare_durations, NULL);
    return kind;
}

const char *kind_name(const Timeline *timeline, const Kind *kind)
{
    return kind->is_folded && !kind->texts_differ ? timeline_text(timeline, kind->first->text)
                                                  : kind->format;
}

gboolean kind_is_called(const Timeline *timeline, const Kind *kind, const char *name)
{
    g_autoptr(GString) folded = g_string_new(NULL);
    return g_str_equal(kind->format, name) || g_str_equal(kind_name(timeline, kind), name) ||
           g_str_equal(kind->format, fold_numbers(name, folded));
}

gboolean kinds_check_name(const Selection *selection, const char *name, GError **error)
{
    enum { MOST_LISTED = 8 };
    const Timeline *timeline = selection->timeline;
    g_autoptr(GString) buffer = g_string_new(NULL), folded = g_string_new(NULL);
    fold_numbers(name, folded);
    for (const Marker *span = timeline->markers; span < timeline->markers + timeline->marker_count;
         span++)
        if (marker_is_timed(span) && selection_has_marker(selection, span) &&
            (g_str_equal(find_wording(timeline, span, buffer), name) ||
             g_str_equal(find_wording(timeline, span, buffer), folded->str)))
            return TRUE;
    g_autoptr(GPtrArray) kinds = kinds_find(selection, BY_FORMAT);
    g_string_assign(buffer, kinds->len ? "There are " : "There are no spans here");
    for (guint i = 0; i < MIN(kinds->len, MOST_LISTED); i++)
        g_string_append_printf(buffer, "%s\"%s\"", i ? ", " : "",
                               kind_name(timeline, kinds->pdata[i]));
    return fail(error, "no span has the format \"%s\". %s%s.", name, buffer->str,
                kinds->len > MOST_LISTED ? ", and more that cvviz report spans lists" : "");
}

gboolean kind_has(const Timeline *timeline, const Kind *kind, const Marker *span)
{
    g_autoptr(GString) left = g_string_new(NULL), right = g_string_new(NULL);
    Key own = key_of(timeline, kind->first, BY_FORMAT, left),
        other = key_of(timeline, span, BY_FORMAT, right);
    return equal_keys(&own, &other);
}

guint kind_rank(const Kind *kind, int percent)
{
    return (guint)(((guint64)kind->sorted->len * percent + 99) / 100 - 1);
}
