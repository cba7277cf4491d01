#include "reports.h"

static const Column columns[] = {
    {"name", "NAME", FALSE},
    {"guid", "GUID", FALSE},
    {"enabled", "ENABLED", FALSE},
    {"importance", "IMPORTANCE", FALSE},
    {"categories", "CATEGORIES", FALSE},
    {"skip_series", "SKIPPED SERIES", TRUE},
    {0},
};

Table *report_providers(const Providers *providers)
{
    Table *table = table_new(columns);
    for (gsize i = 0; i < providers->count; i++) {
        const struct cv_rule *rule = &providers->rules[i];
        g_autofree char *categories = provider_file_categories(rule);
        Cell skipped = {CELL_LIST, .list = (const char *const *)rule->skipped_series.names};
        table_add_row(table, (Cell[]){cell_text(rule->name), cell_name(rule->guid.text),
                                      cell_boolean(rule->enabled),
                                      cell_text(cv_importance_name(rule->importance)),
                                      table_printf(table, "%s", categories),
                                      cell_if(skipped.list != NULL, skipped)});
    }
    return table;
}
