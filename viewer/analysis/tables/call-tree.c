#include "call-tree.h"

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

static void visit_children(const CallNode *parent, double least, CallNodeVisitor visit, void *data)
{
    g_autoptr(GList) children =
        g_list_sort(g_hash_table_get_values(parent->children), compare_nodes);
    for (const GList *link = children; link && (double)((CallNode *)link->data)->inclusive >= least;
         link = link->next) {
        visit(link->data, data);
        visit_children(link->data, least, visit, data);
    }
}

void call_tree_visit(const Selection *selection, Tally *stacks, CallNodeVisitor visit, void *data)
{
    CallNode *root = node_new(-1);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (guint i = 0; i < stacks->entries->len; i++) {
        const TallyEntry *entry = stacks->entries->pdata[i];
        CallNode *node = root;
        call_tree_list_frames(selection, entry->key.parts[0], frames);
        for (guint j = frames->len; j-- > 0;)
            node = enter(node, frames->pdata[j], entry);
        node->exclusive += entry->total;
        root->inclusive += entry->total;
        if (entry->total > node->api_weight) {
            node->api = entry->key.parts[1];
            node->api_weight = entry->total;
        }
    }
    visit_children(root, (double)root->inclusive * selection->options.noise_percent / 100, visit,
                   data);
    node_free(root);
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
