/* The flat form: the keys and values of a ConfigMap. Private to this package. */
#pragma once

#include "config/draft.h"

/* On an error, `*key` is the key at fault, so that the caller can say where it stands. It lives as
 * long as `data`. */
MUST_USE bool flat_read(struct draft *draft, GHashTable *data, const char **key, GError **error);
