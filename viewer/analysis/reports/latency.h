/* The rows of the report "latency", for the HTML export to make for each span. */
#pragma once

#include "viewer/analysis/latency/verdict.h"
#include "viewer/analysis/tables/table.h"

Table *latency_table_new(void);
void latency_table_add(Table *table, const Tail *tail, GroupKind group);
