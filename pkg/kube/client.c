/* Drives transfers through one libcurl multi handle, which owns the connections.
 *
 * libcurl 7.88 goes on using an HTTP/2 connection that has fallen silent, and cannot be told to
 * close one. So after a time-out the multi handle is replaced.
 */
#include "kube/client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/table.h"
#include "kube/skim.h"
#include "kube/transfer.h"

/* Once a connection has all the streams it may (100), libcurl would open another for every single
 * request that comes before the first of those is up. */
#define MAX_CONNECTIONS 4L
#define PACE_PER_REQUEST_US 200
#define HARMLESS_PACE_US 4000
#define MAX_MESSAGE_CHARACTERS 500

struct kube_client {
    struct kube_config *config;
    CURLM *multi;
    GHashTable *open; /* the transfers in `multi` */
    GHashTable *sockets;
    GPtrArray *spare; /* those that wait to be used again */
    int wake;         /* our own eventfd, because other threads must not touch `multi` */
    gint64 last_pass_us;
    gint64 last_news_us;
    curl_off_t reply_us; /* how long the last reply took, of those that are not streamed */
};

static CURLM *multi_new(void)
{
    CURLM *multi = curl_multi_init();
    ASSERT(multi);
    curl_multi_setopt(multi, CURLMOPT_MAX_HOST_CONNECTIONS, MAX_CONNECTIONS);
    return multi;
}

struct kube_client *kube_client_new(struct kube_config *config)
{
    curl_global_init(CURL_GLOBAL_DEFAULT); /* counted, and safe on any thread */
    struct kube_client *client = g_new(struct kube_client, 1);
    *client = (struct kube_client){
        .config = config,
        .multi = multi_new(),
        .open = g_hash_table_new(NULL, NULL),
        .sockets = g_hash_table_new(NULL, NULL),
        .spare = g_ptr_array_new_with_free_func((GDestroyNotify)transfer_free),
        .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    ASSERT(client->wake >= 0);
    return client;
}

static void open_transfer(struct kube_client *client, struct transfer *transfer,
                          struct credentials *credentials)
{
    /* Behind a proxy that speaks only HTTP/1.1, each watch needs a connection to itself. */
    if (transfer->on_data)
        curl_multi_setopt(client->multi, CURLMOPT_MAX_HOST_CONNECTIONS, 0L);
    transfer_arm(transfer, credentials);
    g_hash_table_add(client->open, transfer);
    CURLMcode added = curl_multi_add_handle(client->multi, transfer->easy);
    ASSERT(added == CURLM_OK);
}

static void close_transfer(struct kube_client *client, struct transfer *transfer)
{
    curl_multi_remove_handle(client->multi, transfer->easy);
    g_hash_table_remove(client->open, transfer);
}

/* Drops the multi handle. Returns the transfers that were open, in a list that the caller frees. */
static GList *close_all(struct kube_client *client)
{
    GList *transfers = g_hash_table_get_keys(client->open);
    for (GList *link = transfers; link; link = link->next) {
        close_transfer(client, link->data);
        transfer_abandon(link->data);
    }
    g_clear_pointer(&client->multi, curl_multi_cleanup);
    return transfers;
}

void kube_client_free(struct kube_client *client)
{
    if (!client)
        return;
    g_list_free_full(close_all(client), (GDestroyNotify)transfer_free);
    g_hash_table_unref(client->open);
    g_ptr_array_unref(client->spare);
    g_hash_table_unref(client->sockets);
    close(client->wake);
    g_free(client);
    curl_global_cleanup();
}

void kube_client_reset(struct kube_client *client)
{
    g_list_free_full(close_all(client), (GDestroyNotify)transfer_free);
    client->multi = multi_new();
}

void kube_client_stream(struct kube_client *client, const struct kube_request *request,
                        kube_data_fn *on_data, kube_reply_fn *on_reply, void *context)
{
    GPtrArray *spare = client->spare;
    struct transfer *transfer = spare->len
                                    ? g_ptr_array_steal_index(spare, spare->len - 1)
                                    : transfer_new(&client->config->endpoint, client->sockets);
    transfer->on_data = on_data;
    transfer->on_reply = on_reply;
    transfer->context = context;
    transfer->repeated = false;
    transfer_set_request(transfer, request);
    open_transfer(client, transfer, kube_config_credentials(client->config, NULL));
}

void kube_client_send(struct kube_client *client, const struct kube_request *request,
                      kube_reply_fn *on_reply, void *context)
{
    kube_client_stream(client, request, NULL, on_reply, context);
}

static bool repeat_with_fresh_credentials(struct kube_client *client, struct transfer *transfer)
{
    struct credentials *fresh = kube_config_credentials(client->config, transfer->credentials);
    if (fresh == transfer->credentials) {
        credentials_release(fresh);
        return false;
    }
    transfer->repeated = true;
    open_transfer(client, transfer, fresh);
    return true;
}

static void answer(struct kube_client *client, struct transfer *transfer)
{
    struct kube_reply reply = transfer_reply(transfer);
    if (reply.status == 401 && !transfer->repeated &&
        repeat_with_fresh_credentials(client, transfer))
        return;
    transfer->on_reply(transfer->context, &reply);
    g_ptr_array_add(client->spare, transfer);
}

/* Closes the transfers that have ended, and returns them in a list that the caller frees. No
 * callback runs yet, so that what callbacks send does not go to a connection about to be dropped.
 */
static GList *close_ended(struct kube_client *client)
{
    GList *ended = NULL;
    bool timed_out = false;
    int left = 0;
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &left));) {
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        transfer->result = message->data.result;
        if (!transfer->on_data)
            curl_easy_getinfo(transfer->easy, CURLINFO_TOTAL_TIME_T, &client->reply_us);
        timed_out |= transfer->result == CURLE_OPERATION_TIMEDOUT;
        close_transfer(client, transfer);
        ended = g_list_prepend(ended, transfer);
    }
    ended = g_list_reverse(ended);
    if (timed_out) {
        ended = g_list_concat(ended, close_all(client));
        client->multi = multi_new();
    }
    return ended;
}

/* A pass costs libcurl system calls for each open request, however few have news. So passes keep a
 * distance that grows with that number, and each finds more to do. It stays a small part of the
 * time that a reply takes anyway. After a lull there is no wait. */
static void keep_pace(const struct kube_client *client)
{
    gint64 longest = MAX(client->reply_us / 4, HARMLESS_PACE_US);
    gint64 pace = MIN((gint64)g_hash_table_size(client->open) * PACE_PER_REQUEST_US, longest);
    gint64 early = client->last_pass_us + pace - g_get_monotonic_time();
    if (early > 0)
        g_usleep((gulong)early);
}

/* libcurl 7.88 may hold the end of a reply in its buffers and still sleep on the socket. So a wait
 * is in proportion to the quiet before it: passes follow news after 5 ms, 50 ms and so on.
 */
static int longest_wait(const struct kube_client *client, millis timeout)
{
    if (g_hash_table_size(client->open) > 0) {
        millis quiet = (g_get_monotonic_time() - client->last_news_us) / G_TIME_SPAN_MILLISECOND;
        timeout = MIN(timeout, MAX(9 * quiet, 5));
    }
    return (int)CLAMP(timeout, 0, INT_MAX);
}

/* Returns whether something cut the wait short: a socket, a timer of libcurl's, or a wake. */
static bool wait_for_news(struct kube_client *client, int timeout)
{
    struct curl_waitfd wake = {.fd = client->wake, .events = CURL_WAIT_POLLIN};
    gint64 deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    int ready = 0;
    curl_multi_poll(client->multi, &wake, 1, timeout, &ready);
    eventfd_t wakes = 0;
    if (wake.revents)
        eventfd_read(client->wake, &wakes);
    return ready > 0 || g_get_monotonic_time() < deadline;
}

static bool has_unsent(const struct kube_client *client)
{
    FOR_EACH_IN_TABLE (const struct transfer, transfer, client->open)
        if (transfer->sends == 0)
            return true;
    return false;
}

static void cork(const struct kube_client *client, int is_corked)
{
    GHashTableIter cursor;
    g_hash_table_iter_init(&cursor, client->sockets);
    for (gpointer socket; g_hash_table_iter_next(&cursor, &socket, NULL);)
        setsockopt(GPOINTER_TO_INT(socket), IPPROTO_TCP, TCP_CORK, &is_corked, sizeof is_corked);
}

/* libcurl writes twice for each request. Corked, those of a pass leave in one packet. */
static void make_pass(struct kube_client *client)
{
    bool sends = has_unsent(client);
    if (sends)
        cork(client, true);
    client->last_pass_us = g_get_monotonic_time();
    int running = 0;
    curl_multi_perform(client->multi, &running);
    if (sends)
        cork(client, false);
}

void kube_client_poll(struct kube_client *client, millis timeout)
{
    if (timeout > 0)
        keep_pace(client);
    bool news = wait_for_news(client, longest_wait(client, timeout));
    make_pass(client);
    g_autoptr(GList) ended = close_ended(client);
    for (GList *link = ended; link; link = link->next)
        answer(client, link->data);
    if (news || ended)
        client->last_news_us = g_get_monotonic_time();
}

void kube_client_rest(struct kube_client *client, millis span)
{
    if (g_hash_table_size(client->open) > 0 && !has_unsent(client))
        poll(&(struct pollfd){.fd = client->wake, .events = POLLIN}, 1, (int)span);
}

void kube_client_wake(struct kube_client *client)
{
    eventfd_write(client->wake, 1);
}

static void keep_reply(void *context, const struct kube_reply *reply)
{
    struct kube_reply *kept = context;
    *kept = *reply;
    kept->body = g_strdup(reply->body);
}

struct kube_reply kube_client_call(struct kube_client *client, const struct kube_request *request)
{
    struct kube_reply reply = {0};
    kube_client_send(client, request, keep_reply, &reply);
    while (!reply.body)
        kube_client_poll(client, SECOND);
    return reply;
}

char *kube_reply_message(const struct kube_reply *reply)
{
    static const struct skim_field fields[] = {WHOLE("message"), {0}};
    struct skim text = {reply->body, reply->body + strlen(reply->body)};
    json_auto_t *status = skim_decode(&text, fields);
    const char *message = json_string_value(json_object_get(status, "message"));

    char *line = g_utf8_make_valid(message ? message : reply->body, -1);
    if (g_utf8_strlen(line, -1) > MAX_MESSAGE_CHARACTERS)
        *g_utf8_offset_to_pointer(line, MAX_MESSAGE_CHARACTERS) = '\0';
    /* The text may quote a tenant, who must not be able to forge a log line. */
    for (char *c = line; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return g_strstrip(line);
}
