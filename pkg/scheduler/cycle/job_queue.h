/* The order of turns: down the tree of queues by the plugins' queue order, then by job order. */
#pragma once

#include "framework/job_info.h"

struct line;

/* Lives in the session's arena. */
struct line *line_new(struct session *session);

/* Only before the first line_front(). */
void line_join(struct line *line, struct gang *gang);

/* The gang whose turn it is, or NULL. Each turn ends in one line_advance(). */
struct gang *line_front(struct line *line);
void line_advance(struct line *line, bool goes_again);

/* Whether their jobs' age has decided the order of any two queues so far. */
bool line_has_tied_queues(const struct line *line);
