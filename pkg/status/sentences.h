/* One sentence for each reason code. {job} stands for the field of that name in struct reason, and
 * {duration} for `want` as a span of time. */
#pragma once

#include "api/condition.h"
#include "api/reason.h"

struct sentence {
    enum condition_reason shown_as;
    const char *text;
};

extern const struct sentence sentences[REASON_CODE_COUNT];
