/* When a capability will have room for a request, if the jobs under it are left to end. */
#pragma once

#include "scheduler/reservation/forecast.h"

/* The highest queue above the request whose capability it would exceed now, or NULL. */
struct account *quota_in_the_way(const struct request *request);

/* Has no stakes. False if waiting would not help. */
bool quota_forecast(const struct request *request, struct forecast *forecast);
