/* Signals, as requests that the main thread waits for. No handler ever runs. */
#pragma once

#include "base/base.h"

enum request {
    REQUEST_NONE,
    REQUEST_STOP, /* SIGTERM or SIGINT */
    REQUEST_DUMP, /* SIGUSR2 */
};

/* Call it before any thread starts, since threads inherit the mask. */
void signals_block(void);

/* Makes signals_wait() return REQUEST_NONE. For any thread. */
void signals_nudge(void);

/* `timeout` may be NEVER. It may return REQUEST_NONE early. */
enum request signals_wait(millis timeout);
