/* What a job's PodGroup should show. */
#pragma once

#include "api/job.h"

/* These two return a new reference. The second is for a degraded job. */
const struct group_status *job_status(const struct job *job);
atom job_degradation(const struct job *job);
