/* The Binder, Evictor and Reporter of a real cluster. They belong to the client's thread. */
#pragma once

#include <jansson.h>

#include "dispatch/writers.h"
#include "kube/client.h"

struct rest;

/* Borrows `client`. `controller` is copied, and signs the Events. */
struct rest *rest_new(struct kube_client *client, const char *controller);

/* Writes that are still open never finish, so the client must not be polled again. Accepts NULL. */
void rest_free(struct rest *rest);

/* Valid until rest_free(). */
struct writers rest_writers(struct rest *rest);

/* From string to string. The caller releases the result. */
GHashTable *config_map_data(json_t *config_map);

/* Waits for one GET, and returns that ConfigMap's data. After a failure, `*retry` says whether the
 * server was unreachable or busy. */
GHashTable *rest_read_config_map(struct kube_client *client, const char *namespace,
                                 const char *name, bool *retry, GError **error);
