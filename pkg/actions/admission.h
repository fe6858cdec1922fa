/* Volcano's Inqueue: a job is admitted if its queue's capability has room for its minResources
 * beside the jobs that were admitted before, however full the cluster is. */
#pragma once

#include "framework/job_info.h"

void admit_jobs(struct session *session);
