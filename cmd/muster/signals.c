/* Blocks the signals in every thread, so that they stay pending until they are asked for. */
#include "signals.h"

#include <signal.h>
#include <unistd.h>

static sigset_t awaited(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGUSR2);
    return set;
}

void signals_block(void)
{
    sigset_t set = awaited();
    sigaddset(&set, SIGPIPE); /* a closed connection shows as an error of the write */
    sigaddset(&set, SIGXFSZ); /* and so does a record that outgrows `ulimit -f` */
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

void signals_nudge(void)
{
    kill(getpid(), SIGUSR1);
}

enum request signals_wait(millis timeout)
{
    sigset_t set = awaited();
    struct timespec span = {.tv_sec = timeout / SECOND, .tv_nsec = timeout % SECOND * 1000000};
    switch (sigtimedwait(&set, NULL, timeout == NEVER ? NULL : &span)) {
    case SIGTERM:
    case SIGINT:
        return REQUEST_STOP;
    case SIGUSR2:
        return REQUEST_DUMP;
    default:
        return REQUEST_NONE;
    }
}
