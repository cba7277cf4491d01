/*
 * The recorder's side of the FIFO in adapters/adapters.h: it defines each reported place in the
 * catalog, whose names the reader then has. The program can write anything there.
 *
 * Every function but the first does nothing with NULL.
 */
#pragma once

#include "viewer/record/stacks/catalog.h"

typedef struct OpenmpPlaces OpenmpPlaces;

/* `directory` is the registry's. Without a FIFO, it gives NULL and spans keep their labels. */
OpenmpPlaces *openmp_places_new(const char *directory, Catalog *catalog);
void openmp_places_free(OpenmpPlaces *places);

void openmp_places_update(OpenmpPlaces *places);

/* Comes after catalog_renew(). */
void openmp_places_renew(OpenmpPlaces *places);

void openmp_places_add_warnings(const OpenmpPlaces *places, GPtrArray *warnings);
