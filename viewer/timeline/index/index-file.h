/*
 * The index as a file: a header and a set of sections, each an array that is used where it is
 * mapped. It is a cache in this machine's byte order, and no format to keep.
 */
#pragma once

#include <glib.h>

/* Up to this size, all of an index is checked when it is opened. */
enum { INDEX_MOST_SUMMED = 32 << 20 };

typedef enum {
    SECTION_FACTS,
    SECTION_STRINGS,
    SECTION_WARNINGS,
    SECTION_THREADS,
    SECTION_SEGMENT_STARTS,
    SECTION_SEGMENTS,
    SECTION_SUMMARIES,
    SECTION_RUNS,
    SECTION_FIRST_RUNS,
    SECTION_RUN_SUMMARIES,
    SECTION_PROVIDERS,
    SECTION_CHANNELS,
    SECTION_MARKERS,
    SECTION_TRACKS,
    SECTION_TRACK_ORDER,
    SECTION_TRACK_RANKS,
    SECTION_SCENARIOS,
    SECTION_FLOWS,
    SECTION_PLOTS,
    SECTION_PLOT_ORDER,
    SECTION_PLOT_BLOCKS,
    SECTION_FRAMES,
    SECTION_STACKS,
    SECTION_OBJECTS,
    SECTION_SITES,
    SECTION_SAMPLES,
    SECTION_DISK_REQUESTS,
    SECTION_COUNTERS,
    SECTION_GAPS,
    SECTIONS
} Section;

typedef struct IndexWriter IndexWriter;

/* The file takes its name when it is committed. It replaces nothing but an index. */
IndexWriter *index_writer_new(const char *path, GError **error);
void index_writer_free(IndexWriter *writer);

/* A nameless file beside the index, for what is too large for memory. -1 on failure. */
int index_writer_open_scratch(const IndexWriter *writer, GError **error);

/* Adds a zeroed section, which stays mapped until the writer is freed. */
void *index_writer_reserve(IndexWriter *writer, Section section, gsize size, GError **error);

/* Has the kernel provide a section's pages now, if it can. Others may write to it meanwhile. */
void index_writer_populate(const IndexWriter *writer, Section section);

gboolean index_writer_add(IndexWriter *writer, Section section, const void *data, gsize size,
                          GError **error);
gboolean index_writer_add_array(IndexWriter *writer, Section section, GArray *array,
                                GError **error);

/* `fingerprint` identifies what the index was made from, and the build that made it. */
gboolean index_writer_commit(IndexWriter *writer, const char *fingerprint, GError **error);

/*
 * Fails for a file that is cut, foreign, damaged, or of another release or fingerprint. With
 * `fingerprint` NULL, for an index that was written just now, it does not look for damage.
 */
GMappedFile *index_file_open(const char *path, const char *fingerprint, GError **error);
const void *index_file_section(GMappedFile *file, Section section, gsize element_size,
                               gsize *count);
