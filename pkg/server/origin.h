/* Whether a browser's request was meant for this server, by a page that this server sent. */
#pragma once

#include "base/base.h"

/* `host` and `origin` are the headers, or NULL. `address` is the HOST:PORT that was asked to be
 * served. Returns why the request is refused, as a static text, or NULL. */
const char *origin_refusal(const char *address, const char *host, const char *origin);
