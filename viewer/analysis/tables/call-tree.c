#include "call-tree.h"

#include "arrange.h"
#include "viewer/format/directory.h"

static void node_free(void *data)
{
    CallNode *node = data;
    g_hash_table_unref(node->children);
    g_hash_table_unref(node->line_weights);
    g_free(node);
}

static CallNode *node_new(int depth)
{
    CallNode *node = g_new0(CallNode, 1);
    node->depth = depth;
    node->children = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, node_free);
    node->line_weights = g_hash_table_new(NULL, NULL);
    return node;
}

static CallNode *enter(CallNode *parent, const Frame *frame, const TallyEntry *entry)
{
    guint64 key = frame ? (guint64)frame->module << 32 | frame->function : 0;
    CallNode *node = g_hash_table_lookup(parent->children, &key);
    if (!node) {
        node = node_new(parent->depth + 1);
        g_hash_table_insert(parent->children, g_memdup2(&key, sizeof key), node);
    }
    node->count += entry->count;
    node->inclusive += entry->total;
    if (!node->longest || entry->most > node->longest->most ||
        (entry->most == node->longest->most && entry->total > node->longest->total))
        node->longest = entry;

    gint64 weight =
        (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(node->line_weights, frame)) + entry->total;
    g_hash_table_insert(node->line_weights, (void *)frame, GSIZE_TO_POINTER(weight));
    if (weight >= node->frame_weight) {
        node->frame = frame;
        node->frame_weight = weight;
    }
    return node;
}

static gboolean is_same_function(const Frame *one, const Frame *other)
{
    return one->function == other->function && one->module == other->module;
}

static gboolean is_of_library(const Frame *frame)
{
    return frame->origin != ORIGIN_OWN && frame->origin != ORIGIN_NOTE;
}

static void reverse(GPtrArray *frames)
{
    for (guint low = 0, high = frames->len; low + 1 < high; low++, high--) {
        void *frame = frames->pdata[low];
        frames->pdata[low] = frames->pdata[high - 1];
        frames->pdata[high - 1] = frame;
    }
}

/*
 * A function that is called again takes the place of its first call, and what lay between the two
 * goes. Of a run of frames in one library, the one that was called from outside stays.
 */
static void fold(GPtrArray *frames)
{
    reverse(frames);
    guint kept = 0;
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = frames->pdata[i], *last = kept ? frames->pdata[kept - 1] : NULL;
        if (last && is_of_library(last) && is_of_library(frame) && last->module == frame->module)
            continue;
        for (guint j = 0; frame->origin == ORIGIN_OWN && j < kept; j++)
            kept = is_same_function(frames->pdata[j], frame) ? j : kept;
        frames->pdata[kept++] = (void *)frame;
    }
    g_ptr_array_set_size(frames, (int)kept);
    reverse(frames);
}

/* "My code" is the program's own frames, and the one that each of them calls. */
void call_tree_list_frames(const Selection *selection, guint32 stack, GPtrArray *frames)
{
    const Timeline *timeline = selection->timeline;
    g_ptr_array_set_size(frames, 0);
    for (guint32 node = stack; node; node = timeline->nodes[node].caller) {
        const Frame *frame = timeline_frame(timeline, node);
        guint32 caller = timeline->nodes[node].caller;
        gboolean is_cut = !caller && frame->origin == ORIGIN_NOTE;
        if (!selection->options.my_code || is_cut || frame->origin == ORIGIN_OWN ||
            timeline_frame(timeline, caller)->origin == ORIGIN_OWN)
            g_ptr_array_add(frames, (void *)frame);
    }
    if (selection->options.folds)
        fold(frames);
    if (frames->len == 0)
        g_ptr_array_add(frames, stack ? (void *)timeline_frame(timeline, stack) : NULL);
}

static int compare_nodes(const void *a, const void *b)
{
    const CallNode *left = a, *right = b;
    if (left->inclusive != right->inclusive)
        return left->inclusive < right->inclusive ? 1 : -1;
    return (left->frame > right->frame) - (left->frame < right->frame);
}

typedef struct {
    double least;
    CallNodeVisitor visit;
    void *data;
} Visit;

/* `is_wanted`: the nodes here are shown by their weight, and not only on the way to a match. */
static void visit_children(const Visit *visit, const CallNode *parent, gboolean is_wanted)
{
    g_autoptr(GList) children =
        g_list_sort(g_hash_table_get_values(parent->children), compare_nodes);
    for (const GList *link = children; link; link = link->next) {
        const CallNode *node = link->data;
        if (!node->leads_to_match && (!is_wanted || (double)node->inclusive < visit->least))
            continue;
        visit->visit(node, visit->data);
        visit_children(visit, node, is_wanted || node->is_match);
    }
}

static void mark_matches(const Timeline *timeline, CallNode *node, TextSearch *search)
{
    node->is_match = node->leads_to_match =
        node->frame && text_search_finds(search, timeline_name(timeline, node->frame->function));
    GHashTableIter children;
    g_hash_table_iter_init(&children, node->children);
    for (void *child; g_hash_table_iter_next(&children, NULL, &child);) {
        mark_matches(timeline, child, search);
        node->leads_to_match |= ((CallNode *)child)->leads_to_match;
    }
}

/* The place of the first that is the options' focus, or else the count. */
static guint find_focus(const Selection *selection, const GPtrArray *frames)
{
    const char *focus = selection->options.focus;
    guint place = 0;
    for (; focus && place < frames->len; place++) {
        const Frame *frame = frames->pdata[place];
        if (frame && (g_str_equal(focus, timeline_name(selection->timeline, frame->function)) ||
                      g_str_equal(focus, timeline_text(selection->timeline, frame->function))))
            break;
    }
    return place;
}

static void add_stack(const Selection *selection, CallNode *root, const TallyEntry *entry,
                      GPtrArray *frames)
{
    call_tree_list_frames(selection, entry->key.parts[0], frames);
    if (!selection->options.is_bottom_up)
        reverse(frames);
    guint first = find_focus(selection, frames),
          innermost = selection->options.is_bottom_up ? 0 : frames->len - 1;
    root->inclusive += first < frames->len ? entry->total : 0;
    CallNode *node = root;
    for (guint i = first; i < frames->len; i++) {
        node = enter(node, frames->pdata[i], entry);
        node->exclusive += i == innermost ? entry->total : 0;
        if (i == innermost && entry->total > node->api_weight) {
            node->api = entry->key.parts[1];
            node->api_weight = entry->total;
        }
    }
}

gint64 call_tree_visit(const Selection *selection, Tally *stacks, CallNodeVisitor visit, void *data)
{
    const ReportOptions *options = &selection->options;
    CallNode *root = node_new(-1);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (guint i = 0; i < stacks->entries->len; i++)
        add_stack(selection, root, stacks->entries->pdata[i], frames);
    g_autoptr(TextSearch) search = options->text ? text_search_new(options->text) : NULL;
    if (search)
        mark_matches(selection->timeline, root, search);
    gint64 total = root->inclusive;
    visit_children(&(Visit){(double)total * options->noise_percent / 100, visit, data}, root,
                   !search || options->keeps_unmatched);
    node_free(root);
    return total;
}

Cell *call_tree_put_function(Cell *cell, const Timeline *timeline, int depth, const Frame *frame)
{
    *cell++ = cell_integer(depth);
    *cell++ = cell_text(frame ? timeline_name(timeline, frame->function) : "[no stack]");
    return cell;
}

Cell *call_tree_put_source(Cell *cell, const Timeline *timeline, const Frame *frame)
{
    frame = frame ? frame : &timeline->frames[0];
    const char *path = timeline_text(timeline, frame->module);
    *cell++ = cell_name(path_last_part(path));
    *cell++ = cell_name(path);
    *cell++ = cell_boolean(frame->is_inlined);
    *cell++ = cell_if(frame->line > 0, cell_integer(frame->line));
    *cell++ = cell_name(timeline_text(timeline, frame->file));
    return cell;
}
