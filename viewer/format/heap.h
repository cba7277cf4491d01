/*
 * A binary heap in the caller's array, for merging sorted sequences: heap[0] is the entry that
 * comes first. It is a macro so that the comparison is inlined, since a merge takes a step for
 * each event.
 */
#pragma once

#include <glib.h>

/*
 * Defines these for an array of `Entry`, where `comes_before(one, other)` compares two by value:
 *
 *   PREFIX_build(heap, count)                 puts an array into heap order, in O(count)
 *   PREFIX_push(heap, count, entry)           adds one to an array with room for it
 *   PREFIX_replace_first(heap, count, entry)  takes heap[0] out and puts `entry` in
 *
 * To remove the first entry, lower the count and replace it with the one that was last.
 */
#define DEFINE_HEAP(prefix, Entry, comes_before)                                                   \
    static inline void prefix##_sift_down(Entry heap[], guint count, guint place, Entry entry)     \
    {                                                                                              \
        for (guint child; (child = 2 * place + 1) < count; place = child) {                        \
            child += child + 1 < count && comes_before(heap[child + 1], heap[child]);              \
            if (!comes_before(heap[child], entry))                                                 \
                break;                                                                             \
            heap[place] = heap[child];                                                             \
        }                                                                                          \
        heap[place] = entry;                                                                       \
    }                                                                                              \
                                                                                                   \
    static inline void prefix##_build(Entry heap[], guint count)                                   \
    {                                                                                              \
        for (guint place = count / 2; place-- > 0;)                                                \
            prefix##_sift_down(heap, count, place, heap[place]);                                   \
    }                                                                                              \
                                                                                                   \
    static inline void prefix##_push(Entry heap[], guint count, Entry entry)                       \
    {                                                                                              \
        for (; count > 0 && comes_before(entry, heap[(count - 1) / 2]); count = (count - 1) / 2)   \
            heap[count] = heap[(count - 1) / 2];                                                   \
        heap[count] = entry;                                                                       \
    }                                                                                              \
                                                                                                   \
    static inline void prefix##_replace_first(Entry heap[], guint count, Entry entry)              \
    {                                                                                              \
        prefix##_sift_down(heap, count, 0, entry);                                                 \
    }
