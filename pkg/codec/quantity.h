/* Kubernetes quantities, such as 500m, 1.5Gi and 1e3, in exact arithmetic. */
#pragma once

#include "api/resources.h"
#include "codec/json.h"

/* Where parsing saturates, in thousandths: just too much for any resource. */
#define QUANTITY_CEILING (((total)INT64_MAX + 1) * 1000)

/* Both give thousandths, rounded away from zero as the API server rounds them. */
MUST_USE bool quantity_parse(const char *text, total *thousandths);
MUST_USE bool quantity_of(json_t *string_or_number, total *thousandths);

/* Rounds thousandths up to the model's unit for a resource. The result may exceed INT64_MAX. */
total quantity_in_units(const char *resource, total thousandths);

/* Whether kube-scheduler counts a resource of this name against a node. */
bool resource_is_counted(const char *name);

/* The counted resources that a map gives above zero, saturated. The arena keeps the list. */
const struct amount *resources_of(struct arena *arena, json_t *map);

/* The inverse. Returns a new reference. */
json_t *resources_to_json(const struct amount *resources);
