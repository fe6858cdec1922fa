/* Gangs that once were whole, and have lost a member.
 *
 * The member's room is held for a minute, since a controller takes a while to replace a pod. If the
 * replacement then finds no place for --degraded-timeout, the gang is released, but only if that
 * starts it elsewhere or starts another job.
 */
#pragma once

#include "scheduler/placement/request.h"

/* Holds the room of the gang's lost members, as far as that is still to be had. */
void degraded_hold_room(struct session *session, struct job_info *gang);

/* Lets go of it. False if there was none. */
bool degraded_free_room(struct session *session, struct job_info *gang);

/* Holds room for the whole request, and adds the gangs that are released for it to its gang's
 * victims. If their going would not be enough, it changes nothing. */
bool degraded_release_for(struct request *request);

/* For a gang that has just failed to be mended. Releases it if it could then start afresh. */
bool degraded_restart(struct session *session, struct job_info *gang);
