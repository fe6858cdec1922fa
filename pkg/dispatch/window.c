/* Additive increase and multiplicative decrease, as in TCP. */
#include "dispatch/window.h"

enum {
    PASSES_PER_STEP = 8,
    NARROWEST_FRACTION = 16,
};

/* Paces writes that a narrow window alone would not, since a 429 comes back at once. It is shorter
 * than the server's Retry-After, which may be meant for one namespace only. */
#define PAUSE (SECOND / 10)

struct window window_new(uint32_t widest)
{
    return (struct window){.widest = widest, .width = widest};
}

bool window_has_room(const struct window *window, millis now)
{
    return window->open < window->width && window->shut_until <= now;
}

uint32_t window_enter(struct window *window)
{
    window->open++;
    return window->epoch;
}

static void shrink(struct window *window, millis now)
{
    uint32_t narrowest = MAX(window->widest / NARROWEST_FRACTION, 1);
    if (window->width == narrowest)
        window->shut_until = now + PAUSE;
    window->width = MAX(window->width / 2, narrowest);
    window->passed = 0;
    window->epoch++;
}

void window_leave(struct window *window, uint32_t ticket, bool throttled, millis now)
{
    window->open--;
    if (ticket != window->epoch)
        return; /* it says nothing about the present width */
    if (throttled) {
        shrink(window, now);
    } else if (++window->passed == PASSES_PER_STEP) {
        window->passed = 0;
        window->width = MIN(window->width + 1, window->widest);
    }
}
