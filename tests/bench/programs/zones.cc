// zones THREADS COUNT: Tracy's zones. Run it only through tracy.py, as it listens and broadcasts.
#include <tracy/Tracy.hpp>
#include <unistd.h>

#include "loop.h"

static void zones(long count)
{
    for (long i = 0; i < count; i++) {
        ZoneScopedN("work");
        LOOP_BODY();
    }
}

int main(int argc, char **argv)
{
    for (int tries = 0; !TracyIsConnected; tries++) {
        if (tries == 10000) {
            fputs("no reader has connected\n", stderr);
            _exit(1);
        }
        usleep(1000);
    }
    // Tracy's destructor would wait for the reader to end the conversation.
    _exit(loop_main(argc, argv, zones));
}
