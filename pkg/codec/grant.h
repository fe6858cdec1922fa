/* A grant as the message of a pod's condition. */
#pragma once

#include "api/grant.h"
#include "base/arena.h"

#define GRANT_CONDITION "muster.dev/Granted"

/* The caller frees the result. */
char *grant_format(const struct grant *grant);

/* NULL if `text` is NULL or malformed. The arena keeps the result. */
const struct grant *grant_parse(struct arena *arena, const char *text);
