/*
 * The search runs on every core, but first the main thread builds the whole index alone.
 *
 * With --fixed the workers build the index too.
 */
#include <stdatomic.h>
#include <stdio.h>

#include <cvmarkers.h>

#include "example.h"

enum { DOCUMENTS = 4096, WORDS = 70000, QUERIES_PER_CORE = 3000 };

static unsigned long fingerprints[DOCUMENTS];
static atomic_int next_document, next_query;
static atomic_long matches;

NAMED static void index_document(int document)
{
    unsigned long hash = document;
    for (int word = 0; word < WORDS; word++)
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 + word;
    fingerprints[document] = hash;
}

static void *build_index(void *unused)
{
    for (int document = next_document++; document < DOCUMENTS; document = next_document++)
        index_document(document);
    return unused;
}

static void *search_index(void *argument)
{
    const struct worker *worker = argument;
    long found = 0;
    for (int query = next_query++; query < QUERIES_PER_CORE * worker->count; query = next_query++)
        for (int document = 0; document < DOCUMENTS; document++)
            found += fingerprints[document] % (query + 1) == 0;
    matches += found;
    return NULL;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");

    cv_span phase = cv_scenario_enter("Building the index");
    if (example_has("--fixed"))
        team_run("indexer", example_cores(), build_index);
    else
        build_index(NULL);
    cv_span_leave(phase);

    phase = cv_scenario_enter("Searching");
    team_run("searcher", example_cores(), search_index);
    cv_span_leave(phase);

    printf("%ld matches\n", (long)matches);
    return 0;
}
