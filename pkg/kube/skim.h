/* Cuts a JSON text down to the fields that are wanted, before jansson spends time on it. */
#pragma once

#include "base/base.h"

/* A list of the keys to keep in an object, ended by an empty entry. Applied to an array, it
 * applies to each element. A key that ends in `*` matches as a prefix. */
struct skim_field {
    const char *key;
    const struct skim_field *within; /* NULL keeps the whole value */
};
