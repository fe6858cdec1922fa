/* Text for people to read, in logs and on terminals. */
#pragma once

#include "base/base.h"

/* Users' text must not start a line, reorder one or drive a terminal, so this escapes what could.
 * The caller frees the result, which is valid UTF-8. */
char *text_defused(const char *raw);

/* The columns that valid UTF-8 takes on a terminal. */
size_t text_width(const char *text);
