/* The reports of an exported page. */
#pragma once

#include "budget.h"
#include "viewer/output/json-writer.h"

/*
 * Writes the members "reports", and "steps": the utilization at a few resolutions, and the
 * processes that ran in each step of the first.
 */
void offline_write_tables(Json *json, const Selection *selection, const Budget *budget);
