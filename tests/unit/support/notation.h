/* Values of the model, written as short texts of space-separated items.
 *
 * The arena keeps each result. NULL text gives NULL, and a malformed text aborts.
 */
#pragma once

#include "api/group.h"
#include "api/shape.h"
#include "base/arena.h"

atom atom_from(struct arena *arena, const char *text);

/* "vision speech" */
const atom *atoms_from(struct arena *arena, const char *text);

/* "cpu=1500m memory=2Gi nvidia.com/gpu=1" */
const struct amount *resources_from(struct arena *arena, const char *text);

/* The same with one pod slot, as in a shape. Accepts NULL for a pod that asks for nothing else. */
const struct amount *request_from(struct arena *arena, const char *text);

/* "zone=a rack=r1" */
const struct label *labels_from(struct arena *arena, const char *text);

/* "zone=a,b tier!=web gpu !spot cores>8 cores<64". An empty text matches everything. */
const struct selector *selector_from(struct arena *arena, const char *text);

/* "dedicated=ml spot:PreferNoSchedule down:NoExecute". The default effect is NoSchedule. */
const struct taint *taints_from(struct arena *arena, const char *text);

/* Written like taints. Without a value or an effect, it tolerates any. */
const struct toleration *tolerations_from(struct arena *arena, const char *text);

/* "8080/TCP 53/UDP@10.0.0.1" */
const struct host_port *ports_from(struct arena *arena, const char *text);

/* "master=1 worker=4" */
const struct role_minimum *roles_from(struct arena *arena, const char *text);

/* The inverse of resources_from(). */
const char *resources_text(struct arena *arena, const struct amount *resources);
