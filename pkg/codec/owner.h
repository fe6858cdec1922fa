/* Where the API keeps each kind of owner. */
#pragma once

#include "api/owner.h"
#include "codec/json.h"
#include "codec/owner_kind.h"

/* On a Job that we have suspended, and will resume. */
#define SUSPENSION_LABEL "muster.dev/suspended"
