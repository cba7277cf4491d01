/*
 * Loads the LTTng module, on request only. Linking liblttng-ust would cost every program threads,
 * start-up time and hazards around fork() and close(). A running daemon is no request: Debian
 * starts one at install.
 */
#include "tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "ini.h"

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

int cv_loaded;
_Atomic(const struct cv_module *) cv_tracer_module;
const struct cv_providers *cv_tracer_providers;

static const struct cv_module *open_module(const char *path)
{
    void *handle = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const struct cv_module *module = handle ? dlsym(handle, NAME_OF(CV_MODULE_SYMBOL)) : NULL;
    if (path && !module)
        dlerror(); /* Our failure must not show up as the host's. */
    return module;
}

/* Looks relative to the file that holds this code, so that a moved or uninstalled tree works. */
static const struct cv_module *open_module_nearby(const char *relative)
{
    Dl_info self;
    if (getauxval(AT_SECURE) || !dladdr(&cv_tracer_module, &self) || !self.dli_fname)
        return NULL;
    const char *slash = strrchr(self.dli_fname, '/');
    char *path;
    if (!slash ||
        asprintf(&path, "%.*s/%s", (int)(slash - self.dli_fname), self.dli_fname, relative) < 0)
        return NULL;
    const struct cv_module *module = open_module(path);
    free(path);
    return module;
}

static const struct cv_module *find_module(void)
{
    const struct cv_module *module = open_module_nearby("cvmarkers/" CV_MODULE_FILE);
    if (!module)
        module = open_module_nearby(CV_MODULE_FILE);
    if (!module)
        module = open_module(secure_getenv("CVMARKERS_MODULE"));
    return module ? module : open_module(PKGLIBDIR "/" CV_MODULE_FILE);
}

static void load(void)
{
    const struct cv_module *module = find_module();
    if (!module)
        return;

    /* A bad file must not stop the host, and a library has nowhere to say so: all is kept. */
    const char *path = secure_getenv("CVMARKERS_PROVIDERS");
    struct cv_providers_error ignored;
    if (path && *path)
        cv_tracer_providers = cv_providers_load(path, &ignored);

    atomic_store_explicit(&cv_tracer_module, module, memory_order_release);
    __atomic_store_n(&cv_loaded, 1, __ATOMIC_RELAXED);
}

bool cv_enable(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, load);
    errno = saved_errno;
    return cv_tracer() != NULL;
}

bool cv_is_listening(void)
{
    /* The word last found on. While a session runs, this is the whole check. */
    static _Atomic(const int *) hint;
    const int *word = atomic_load_explicit(&hint, memory_order_acquire);
    if (word && cv_tracepoint_is_on(word))
        return true;

    const struct cv_module *module = cv_tracer();
    for (int i = 0; module && i < CV_KINDS * CV_IMPORTANCES; i++) {
        word = module->enabled[i / CV_IMPORTANCES][i % CV_IMPORTANCES];
        if (cv_tracepoint_is_on(word)) {
            atomic_store_explicit(&hint, word, memory_order_release);
            return true;
        }
    }
    return false;
}

/* The priority puts this before the host's constructors when we are linked statically. */
__attribute__((constructor(101))) static void enable_if_asked(void)
{
    static const char *const words[] = {"on", "1", "yes", "true"};
    const char *value = secure_getenv("CVMARKERS");
    for (size_t i = 0; value && i < sizeof words / sizeof *words; i++)
        if (cv_ini_is_word(value, words[i]))
            cv_enable();
}
