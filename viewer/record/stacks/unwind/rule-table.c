#include "rule-table.h"

#include <sys/mman.h>
#include <unistd.h>

#include "viewer/format/error.h"

struct RuleTable {
    RuleSet *sets;
    guint replaced;
};

RuleTable *rule_table_map(int fd, GError **error)
{
    RuleTable table = {
        .sets = mmap(NULL, RULE_SETS * sizeof(RuleSet), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)};
    gboolean ok = table.sets != MAP_FAILED || fail_errno(error, "cannot map the unwinding rules");
    close(fd);
    /* A child that outlived us would keep the map in the kernel. */
    if (ok)
        madvise(table.sets, RULE_SETS * sizeof(RuleSet), MADV_DONTFORK);
    return ok ? g_memdup2(&table, sizeof table) : NULL;
}

void rule_table_free(RuleTable *table)
{
    if (table)
        munmap(table->sets, RULE_SETS * sizeof(RuleSet));
    g_free(table);
}

void rule_table_set(RuleTable *table, guint64 key, WalkRule rule)
{
    volatile RuleEntry *ways = table->sets[rule_set_of(key)].ways;
    int way = 0;
    while (way < RULE_WAYS && ways[way].check && (ways[way].check ^ ways[way].rule) != key)
        way++;
    /* Writing an entry takes its cache line from the cores that read it. */
    if (way < RULE_WAYS ? ways[way].rule == rule.bits : !rule.bits)
        return;
    way = way < RULE_WAYS ? way : (int)(table->replaced++ % RULE_WAYS);
    ways[way].rule = rule.bits;
    ways[way].check = key ^ rule.bits;
}
