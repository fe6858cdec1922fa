/* The specs of jobs and queues, from what was declared. The declaration's arena keeps them. */
#pragma once

#include "api/queue.h"
#include "codec/dialect.h"

/* Leaves `problem` in the declaration, since a pod's problem is not its job's. */
struct job_spec job_spec_of(struct declaration *declaration, enum dialect dialect);

struct queue_spec queue_spec_of(struct declaration *declaration, enum dialect dialect);
