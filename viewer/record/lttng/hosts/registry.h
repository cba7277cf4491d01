#include "viewer/record/lttng/apps/registry.h"
