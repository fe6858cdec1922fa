/* The words for each reason, and the reason of the condition that shows it. */
#pragma once

#include "api/condition.h"
#include "api/reason.h"

/* CONDITION_COUNT for a code that no condition shows by itself. */
enum condition_reason reason_shown_as(const struct reason *reason);

/* These two return a new reference, and NULL for NULL. */
atom reason_message(const struct reason *reason);
const struct condition *reason_condition(const struct reason *reason);

/* Pods that wait together have one reason, so this remembers the last that it worded. Zeroed, it
 * is empty. */
struct condition_memo {
    const struct reason *reason;
    const struct condition *condition;
};

/* Borrowed until the next call. Asking about NULL empties the memo. */
const struct condition *condition_memo_get(struct condition_memo *memo,
                                           const struct reason *reason);

/* What an object shows may have been written by an earlier process, and is then known only as text.
 * This is reasons_agree() for that case. Accepts NULL. */
bool conditions_agree(const struct condition *a, const struct condition *b);
