/* One text that keeps changing, for any number of WebSocket viewers. Nothing is queued: a viewer
 * that has finished one version is sent the latest, so a slow one only misses some. */
#pragma once

#include "base/base.h"

enum {
    FEED_MAX_QUESTION_BYTES = 1024
};

struct feed;
struct lws;

struct feed *feed_new(void);

/* Only once its server has stopped. */
void feed_free(struct feed *feed);

/* Any thread may call these three, and none waits for a viewer. */

/* Takes over `text`, which is UTF-8. */
void feed_publish(struct feed *feed, char *text);

bool feed_has_viewers(struct feed *feed);

/* What each viewer last sent, unless that was empty: sorted, and each text once. The caller frees
 * the result. */
GStrv feed_questions(struct feed *feed);

/* The rest is for the server's thread. Those that return false want the connection closed. */

struct lws_context;

/* Says whom to wake after feed_publish(), or with NULL, nobody. */
void feed_serve(struct feed *feed, struct lws_context *context);
void feed_offer(struct feed *feed);

void feed_join(struct feed *feed, struct lws *connection);
void feed_leave(struct feed *feed, struct lws *connection);
bool feed_includes(struct feed *feed, struct lws *connection);
MUST_USE bool feed_write(struct feed *feed, struct lws *connection);
MUST_USE bool feed_hear(struct feed *feed, struct lws *connection, const char *bytes, size_t size);
