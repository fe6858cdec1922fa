/* Which object's status to write next. Only the object is queued. Its status is worked out when its
 * turn comes, so any number of changes cost one write. News goes first, and rewordings are paced.
 */
#pragma once

#include "store/outbox.h"
#include "store/transaction.h"

enum subject {
    SUBJECT_TASK,  /* by UID */
    SUBJECT_GRANT, /* by its task's UID */
    SUBJECT_JOB,   /* by id */
    SUBJECT_QUEUE, /* by name */
    SUBJECT_COUNT,
};

struct report_key {
    enum subject subject;
    atom name;
};

struct reports;

/* Borrows both. */
struct reports *reports_new(const struct transaction *transaction, struct outbox *outbox);
void reports_free(struct reports *reports);

/* Touching an object says that what it shows may be out of date. */
void reports_touch(struct reports *reports, enum subject subject, atom key);
void reports_forget(struct reports *reports, enum subject subject, atom key);

/* Finds an object whose turn has come, and whose last change a session has seen. The caller then
 * forgets it or offers its report. If there is none, `*due` is when to ask again unless woken. */
bool reports_next(struct reports *reports, uint64_t decided_version, struct report_key *key,
                  millis *due);

/* True if the report is to be sent now, and then it ends in one reports_end(). False if it repeats
 * the last one, or has only earned its object a place in line. */
bool reports_offer(struct reports *reports, struct report_key key, struct report *draft);
void reports_end(struct reports *reports, struct report_key key, const struct report *report,
                 bool retry);
