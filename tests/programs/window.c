/* Waits in Xlib's event loop until another connection changes its window. */
#include <X11/Xlib.h>
#include <pthread.h>
#include <unistd.h>

static Window window;

static void *poke(void *display)
{
    usleep(400000);
    XStoreName(display, window, "poked");
    XSync(display, False);
    return NULL;
}

__attribute__((noinline)) static int wait_event(Display *display)
{
    XEvent event;
    XNextEvent(display, &event);
    return event.type;
}

int main(void)
{
    XInitThreads();
    Display *display = XOpenDisplay(NULL), *other = XOpenDisplay(NULL);
    if (!display || !other)
        return 1;
    window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 10, 10, 0, 0, 0);
    XSelectInput(display, window, PropertyChangeMask);
    XSync(display, False);
    pthread_t thread;
    pthread_create(&thread, NULL, poke, other);
    int type = wait_event(display);
    pthread_join(thread, NULL);
    return type != PropertyNotify;
}
