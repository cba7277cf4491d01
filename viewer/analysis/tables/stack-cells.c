#include "stack-cells.h"

#include "viewer/format/directory.h"

Cell stack_cell(const Table *table, const Timeline *timeline, guint32 stack)
{
    const char **names = g_hash_table_lookup(table->lists, GUINT_TO_POINTER(stack));
    if (stack && !names) {
        GPtrArray *list = g_ptr_array_new();
        for (guint32 node = stack; node; node = timeline->nodes[node].caller)
            g_ptr_array_add(
                list, (void *)timeline_text(timeline, timeline_frame(timeline, node)->function));
        g_ptr_array_add(list, NULL);
        names = (const char **)g_ptr_array_free(list, FALSE);
        g_hash_table_insert(table->lists, GUINT_TO_POINTER(stack), names);
    }
    return cell_if(stack != 0, (Cell){CELL_LIST, .list = names});
}

Cell stack_place_cell(const Table *table, const Timeline *timeline, guint32 stack)
{
    const Frame *frame = timeline_own_frame(timeline, stack);
    const char *function = timeline_text(timeline, frame->function),
               *file = timeline_text(timeline, frame->file);
    if (!*file)
        return cell_name(function);
    return table_printf(table, "%s (%s:%u)", function, path_last_part(file), frame->line);
}
