/* Words the settings of a job that can have no effect, for one Event. */
#pragma once

#include "api/job.h"

#define IGNORED_FIELDS "Muster ignores these fields: "

/* What a job names and the cluster lacks. Each may be NULL. */
struct unknown_names {
    atom priority_class;
    atom labels[2];
};

/* Returns a new reference, or NULL if there is nothing to say. */
atom job_warnings(const struct job *job, struct unknown_names unknown);
