/* Nine spans of which one is slow, and then a deadlock in a tenth. */
#include <pthread.h>
#include <unistd.h>

#include <cvmarkers.h>

static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;

int main(void)
{
    for (int i = 0; i < 9; i++) {
        cv_span span = cv_span_enter(NULL, "frame %d", i);
        usleep(i == 5 ? 300000 : 10000);
        cv_span_leave(span);
    }
    cv_span_enter(NULL, "closing");
    pthread_mutex_lock(&door);
    pthread_mutex_lock(&door);
    return 0;
}
