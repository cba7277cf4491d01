#include <stdlib.h>

#include "reports.h"

static const Column columns[] = {
    {"name", "NAME", FALSE},
    {"guid", "GUID", FALSE},
    {"enabled", "ENABLED", FALSE},
    {"importance", "IMPORTANCE", FALSE},
    {"categories", "CATEGORIES", FALSE},
    {0},
};

static Cell describe_categories(Table *table, const struct cv_categories *categories)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    cv_categories_write(categories, stream);
    fclose(stream);
    Cell cell = table_printf(table, "%s", text);
    free(text);
    return cell;
}

Table *report_providers(const Providers *providers)
{
    Table *table = table_new(columns);
    for (gsize i = 0; i < providers->count; i++) {
        const struct cv_rule *rule = &providers->rules[i];
        table_add_row(table, (Cell[]){cell_text(rule->name), cell_name(rule->guid.text),
                                      cell_boolean(rule->enabled),
                                      cell_text(cv_importance_name(rule->importance)),
                                      describe_categories(table, &rule->categories)});
    }
    return table;
}
