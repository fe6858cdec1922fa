/* Labels and selectors, from JSON. The arena keeps every result. */
#pragma once

#include "api/node.h"
#include "codec/json.h"
#include "kube/protobuf.h"

/* What label_selector_of() and node_term_of() read. */
extern const struct skim_field label_selector_fields[];
extern const struct skim_field node_term_fields[];

const struct label *labels_of(struct arena *arena, json_t *map);

/* Of a LabelSelector; NULL if it is absent. */
const struct selector *label_selector_of(struct arena *arena, json_t *selector);

/* The same, and each of `keys` that is among `labels` must have the value that it has there. */
const struct selector *label_selector_with(struct arena *arena, json_t *selector, json_t *keys,
                                           json_t *labels);

/* Of a map from label to value; NULL if it is empty. */
const struct selector *map_selector_of(struct arena *arena, json_t *map);

/* Of a NodeSelectorTerm. */
const struct selector *node_term_of(struct arena *arena, json_t *term);

/* Of a StorageClass's allowedTopologies; NULL if there are none. */
const struct node_term *topology_terms_of(struct arena *arena, json_t *array);

/* The terms of a NodeSelector; NULL only if it is absent. */
const struct node_term *node_selector_of(struct arena *arena, json_t *selector);
