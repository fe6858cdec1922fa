/* The YAML form: `actions`, and `tiers` of plugins. Private to this package. */
#pragma once

#include "base/yaml.h"
#include "config/draft.h"

MUST_USE bool tiers_read(struct draft *draft, const struct yaml_value *root, GError **error);
