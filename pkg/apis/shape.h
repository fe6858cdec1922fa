/* A pod's constraints, from JSON. */
#pragma once

#include "apis/json.h"
#include "model/shape.h"

/* Unless `to_place`, only what affects other pods is read. The arena keeps the result. */
const struct shape *shape_of(struct arena *arena, json_t *pod, const struct amount *request,
                             bool to_place);

/* EFFECT_ANY if it is absent or unknown. */
enum taint_effect taint_effect_of(json_t *effect);
