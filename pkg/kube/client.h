/* Many REST requests at once over HTTP/2. A client has its own connections and belongs to one
 * thread; only kube_client_wake() may be called from another. */
#pragma once

#include "kube/config.h"

/* A request that times out suggests a dead connection, so the client drops all of its connections,
 * and its other open requests end without an answer too. */
#define KUBE_DEFAULT_TIMEOUT (20 * SECOND)

struct kube_client;

/* Borrowed only for the call that takes it. */
struct kube_request {
    const char *method;
    const char *path;         /* with its query, already percent-encoded */
    const char *content_type; /* NULL means application/json */
    const char *body;         /* NULL for none */
    size_t body_length;       /* 0 if it is text */
    millis timeout;           /* 0 means KUBE_DEFAULT_TIMEOUT */
    bool takes_protobuf;      /* as well as JSON, in a stream. A refusal is given as JSON anyway */
};

/* Borrowed only for the callback that receives it. */
struct kube_reply {
    int status;         /* 0 if no answer came, so that the outcome is unknown */
    const char *body;   /* NUL-terminated; if no answer came, why not */
    millis retry_after; /* 0 if the server named no time */
};

typedef void kube_reply_fn(void *context, const struct kube_reply *reply);

/* Returns false to end the request, whose reply then has status 200. Must not use the client. */
typedef bool kube_data_fn(void *context, const char *bytes, size_t length);

struct kube_client *kube_client_new(struct kube_config *config);

/* Requests still open are dropped without a call to their callbacks. Accepts NULL. */
void kube_client_free(struct kube_client *client);

/* Drops the open requests in the same way, and the connections. Not for a callback. */
void kube_client_reset(struct kube_client *client);

/* Starts a request. `on_reply` runs exactly once, inside a later kube_client_poll(), and may send
 * more. A request is repeated once after a 401, with fresh credentials, and also when an old
 * connection breaks under it. */
void kube_client_send(struct kube_client *client, const struct kube_request *request,
                      kube_reply_fn *on_reply, void *context);

/* The same, but the body of a 200 reply goes to `on_data` as it arrives. If it breaks off, the
 * reply has status 0. */
void kube_client_stream(struct kube_client *client, const struct kube_request *request,
                        kube_data_fn *on_data, kube_reply_fn *on_reply, void *context);

/* Moves the requests along. Returns after a reply, a wake or `timeout`, or sooner. When calls
 * follow each other closely, it first pauses for up to 4 ms or a quarter of a reply's time, unless
 * `timeout` is 0. */
void kube_client_poll(struct kube_client *client, millis timeout);

/* Lets replies gather for `span`, or until a wake, so that one poll takes them all. Returns at once
 * if no request is open, or if one has yet to be sent. */
void kube_client_rest(struct kube_client *client, millis span);

void kube_client_wake(struct kube_client *client);

/* Sends a request and polls until its reply, whose body the caller frees. */
struct kube_reply kube_client_call(struct kube_client *client, const struct kube_request *request);

/* The message of a Status reply, or else its text: the start of it, as one line of valid UTF-8.
 * The caller frees the result. */
char *kube_reply_message(const struct kube_reply *reply);
