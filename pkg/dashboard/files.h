/* The page's files, from web/, which are built into the program. */
#pragma once

#include "server/server.h"

/* They need no context. */
extern const struct route dashboard_files[];
