/* Labels, and the selectors that match them. */
#pragma once

#include "base/shared.h"

enum match {
    MATCH_IN,
    MATCH_NOT_IN,
    MATCH_EXISTS,
    MATCH_DOES_NOT_EXIST,
    MATCH_GREATER,
    MATCH_LESS,
    MATCH_NAME_IN, /* of a node's name; these two have no key */
    MATCH_NAME_NOT_IN,
    MATCH_NOTHING, /* stands for a malformed requirement, or an empty node selector term */
};

BEGIN_INTERNED

struct label {
    atom key;
    atom value;
    PLAIN_DATA;
};

struct requirement {
    atom key;
    const atom *values;
    PLAIN_DATA;
    int64_t match; /* enum match */
};

/* A NULL selector matches nothing, and one without requirements matches everything. */
struct selector {
    const struct requirement *requirements;
    PLAIN_DATA;
};

END_INTERNED

/* NULL if absent. */
atom labels_get(const struct label *labels, atom key);

/* Compares two values as integers; 0 also if either is none. */
int label_values_compare(atom a, atom b);

/* `name` is the node's, and NULL for anything else. */
bool selector_matches(const struct selector *selector, const struct label *labels, atom name);

/* Whether only one value of one label meets `requirement`, so that an index can answer it. */
bool requirement_is_equality(const struct requirement *requirement);
