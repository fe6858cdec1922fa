/* When a capability will have room for a request, if the jobs under it are left to end. */
#pragma once

#include "scheduler/reservation/forecast.h"

/* Has no nodes. False if waiting would not help. */
bool quota_forecast(const struct request *request, struct forecast *forecast);
