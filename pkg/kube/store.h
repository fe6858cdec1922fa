/* Which objects of one collection have been delivered, and in which version: the least that turns
 * lists and watch events into `changed` and `removed`. */
#pragma once

#include "kube/informer.h"

struct store;

/* Makes its calls to `collection`, which must outlive it. */
struct store *store_new(const struct kube_collection *collection);

/* Calls nothing. */
void store_free(struct store *store);

/* The object exists in this version. `object` is NULL if it could not be decoded; the version that
 * was delivered last, if any, then stands. */
void store_put(struct store *store, const struct kube_identity *identity, const char *version,
               json_t *object);

/* Nothing has this name any more. */
void store_remove(struct store *store, const struct kube_identity *identity);

size_t store_size(const struct store *store);

/* Together they remove every object that was not put between the two calls. */
void store_begin_list(struct store *store);
void store_end_list(struct store *store);
