/* One libcurl easy handle, set up for the API server once and then used for request after request.
 * For client.c alone. */
#pragma once

#include <curl/curl.h>

#include "kube/access.h"
#include "kube/client.h"

struct transfer {
    CURL *easy; /* its private pointer is the transfer */
    const struct endpoint *endpoint;
    struct curl_slist *connect_to;

    /* Kept from one request to the next, unless they differ. */
    struct credentials *credentials;
    char *content_type;
    bool takes_protobuf;
    struct curl_slist *headers;

    /* The request, set by the client. */
    kube_data_fn *on_data; /* may be NULL */
    kube_reply_fn *on_reply;
    void *context;
    bool repeated;

    /* The reply. */
    CURLcode result; /* set by the client */
    unsigned sends;  /* how often libcurl has sent the request */
    GString *body;
    bool declined; /* `on_data` wanted no more */
    char failure[CURL_ERROR_SIZE];
};

/* `endpoint` must outlive it. The set `sockets` holds the descriptor of each connection that it
 * opens, until that closes, and must outlive those. */
struct transfer *transfer_new(const struct endpoint *endpoint, GHashTable *sockets);

void transfer_free(struct transfer *transfer);

/* Copies `request`. Set `on_data` first. */
void transfer_set_request(struct transfer *transfer, const struct kube_request *request);

/* Readies the request to be sent, or sent again. Takes over the reference to `credentials`. */
void transfer_arm(struct transfer *transfer, struct credentials *credentials);

/* Ends it without an answer, because another one has timed out. */
void transfer_abandon(struct transfer *transfer);

/* Borrowed until the transfer is armed again. */
struct kube_reply transfer_reply(struct transfer *transfer);
