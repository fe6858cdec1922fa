/* Opens a listening TCP socket on an address as Go writes it: HOST:PORT, [IPV6]:PORT or :PORT.
 *
 * libwebsockets 4.1 is not left to do this: given 127.0.0.1 it listens on every interface, and
 * given localhost on none.
 */
#pragma once

#include "base/base.h"

/* Returns a non-blocking socket for the caller to close, or -1. */
int listener_open(const char *address, GError **error);

/* What the kernel says that the socket is bound to, in numbers. The caller frees the result. */
char *listener_address(int listener);
