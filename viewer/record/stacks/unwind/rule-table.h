/* The recorder's side of the table by which the eBPF programs unwind. */
#pragma once

#include <glib.h>

#include "viewer/record/privileged/bpf/records.h"

typedef struct RuleTable RuleTable;

/* Takes `fd`. */
RuleTable *rule_table_map(int fd, GError **error);
void rule_table_free(RuleTable *table);

/* It may take another's place, which is then learnt again. A rule of zeros removes the key's. */
void rule_table_set(RuleTable *table, guint64 key, WalkRule rule);
