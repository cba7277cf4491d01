/* A plugin of host.c that uses markers. */
#include "plugin.h"

static cv_span enter(cv_series *series, const char *text)
{
    return cv_span_enter_text(series, text);
}

static void leave(cv_span span)
{
    cv_span_leave(span);
}

const struct plugin plugin = {enter, leave};

__attribute__((constructor)) static void construct(void)
{
    cv_flag(NULL, "plugin constructor");
}

__attribute__((destructor)) static void destruct(void)
{
    cv_flag(NULL, "plugin destructor");
}
