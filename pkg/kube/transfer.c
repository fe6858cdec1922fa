/* Everything that libcurl is told about a request. Its options fail only for want of memory or of
 * a feature, and the request then fails too, so their results are not checked one by one. */
#include "kube/transfer.h"

#include <unistd.h>

#include "kube/protobuf.h"

/* It includes the lookup, and glibc turns to a second name server after 5 s. */
#define CONNECT_TIMEOUT (10 * SECOND)
/* Linux gives up after nine probes. */
#define KEEPALIVE_IDLE_SECONDS 10L
#define KEEPALIVE_PROBE_SECONDS 2L
/* An idle connection may have died unnoticed, and a handshake costs far less than a time-out. */
#define MAX_IDLE_SECONDS 9L
/* Only lists are large, and they are streamed. */
#define MAX_REPLY_BYTES ((size_t)32 << 20)
/* A buffer that grew beyond this is not kept, since there may be hundreds. */
#define MAX_KEPT_BYTES ((size_t)16 << 10)
/* When a stream fills its buffer, libcurl 7.88 stops reading for all streams, and may then overlook
 * the end of the reply. Pages of a buffer that are never used cost nothing. */
#define STREAM_BUFFER_BYTES (1L << 20)
/* The least that libcurl allows. Each of a hundred requests has one, and bodies are far smaller. */
#define UPLOAD_BUFFER_BYTES (16L << 10)
/* A misconfigured proxy must not silence us for hours. */
#define MAX_RETRY_AFTER_SECONDS 60

static int status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t length = size * count;
    if (transfer->on_data && status_of(transfer) == 200) {
        transfer->declined = !transfer->on_data(transfer->context, bytes, length);
        return transfer->declined ? CURL_WRITEFUNC_ERROR : length;
    }
    if (transfer->body->len + length > MAX_REPLY_BYTES)
        return CURL_WRITEFUNC_ERROR;
    g_string_append_len(transfer->body, bytes, (gssize)length);
    return length;
}

static int on_send(void *context, char *server_address G_GNUC_UNUSED,
                   char *own_address G_GNUC_UNUSED, int server_port G_GNUC_UNUSED,
                   int own_port G_GNUC_UNUSED)
{
    struct transfer *transfer = context;
    transfer->sends++;
    return CURL_PREREQFUNC_OK;
}

static int on_socket(void *sockets, curl_socket_t socket, curlsocktype purpose G_GNUC_UNUSED)
{
    g_hash_table_add(sockets, GINT_TO_POINTER(socket));
    return CURL_SOCKOPT_OK;
}

static int close_socket(void *sockets, curl_socket_t socket)
{
    g_hash_table_remove(sockets, GINT_TO_POINTER(socket));
    return close(socket);
}

/* NULL unsets the option. libcurl copies the text, for the sake of connections that outlast it. */
static void set_pem(CURL *easy, CURLoption option, char *pem)
{
    struct curl_blob blob = {.data = pem, .len = pem ? strlen(pem) : 0, .flags = CURL_BLOB_COPY};
    curl_easy_setopt(easy, option, pem ? &blob : NULL);
}

static void set_trust(CURL *easy, const struct endpoint *endpoint)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, endpoint->insecure ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, endpoint->insecure ? 0L : 2L);
    if (!endpoint->ca && !endpoint->ca_file && !endpoint->insecure)
        return;
    /* The cluster's authority replaces the system's, and is read for each new connection. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_CAINFO, endpoint->ca_file);
    curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, 0L);
    set_pem(easy, CURLOPT_CAINFO_BLOB, endpoint->ca);
}

struct transfer *transfer_new(const struct endpoint *endpoint, GHashTable *sockets)
{
    CURL *easy = curl_easy_init();
    ASSERT(easy);
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){
        .easy = easy,
        .endpoint = endpoint,
        .connect_to = endpoint->connect_to ? curl_slist_append(NULL, endpoint->connect_to) : NULL,
        .body = g_string_new(NULL),
    };
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, sockets);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, sockets);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "muster/" MUSTER_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
    /* Wait for a connection that is being made, rather than make one for each request. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)endpoint_is_encrypted(endpoint));
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
    /* Or a time-out would wait for a lookup that hangs. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, MAX_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, KEEPALIVE_PROBE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, transfer->connect_to);
    curl_easy_setopt(easy, CURLOPT_PROXY, endpoint->proxy);
    /* As in kubectl, NO_PROXY has no say over a proxy that the kubeconfig names. */
    curl_easy_setopt(easy, CURLOPT_NOPROXY, endpoint->proxy ? "" : NULL);
    set_trust(easy, endpoint);
    return transfer;
}

void transfer_free(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->connect_to);
    curl_slist_free_all(transfer->headers);
    credentials_release(transfer->credentials);
    g_free(transfer->content_type);
    g_string_free(transfer->body, true);
    g_free(transfer);
}

void transfer_set_request(struct transfer *transfer, const struct kube_request *request)
{
    CURL *easy = transfer->easy;
    g_autofree char *url = g_strconcat(transfer->endpoint->url, request->path, NULL);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                     (long)(request->timeout ? request->timeout : KUBE_DEFAULT_TIMEOUT));
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE,
                     transfer->on_data ? STREAM_BUFFER_BYTES : (long)CURL_MAX_WRITE_SIZE);
    if (request->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE,
                         (long)(request->body_length ?: strlen(request->body)));
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
    } else {
        curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    }

    const char *content_type = request->content_type ? request->content_type : "application/json";
    if (g_strcmp0(content_type, transfer->content_type) != 0 ||
        request->takes_protobuf != transfer->takes_protobuf) {
        transfer->takes_protobuf = request->takes_protobuf;
        g_free(transfer->content_type);
        transfer->content_type = g_strdup(content_type);
        g_clear_pointer(&transfer->headers, curl_slist_free_all);
    }
}

static void add_header(struct transfer *transfer, const char *start, const char *value)
{
    g_autofree char *header = g_strconcat(start, value, NULL);
    transfer->headers = curl_slist_append(transfer->headers, header);
    ASSERT(transfer->headers);
}

static void set_headers(struct transfer *transfer)
{
    add_header(transfer, "Accept: ",
               transfer->takes_protobuf ? PROTOBUF_MEDIA_TYPE ", application/json"
                                        : "application/json");
    add_header(transfer, "Content-Type: ", transfer->content_type);
    if (transfer->credentials->token)
        add_header(transfer, "Authorization: Bearer ", transfer->credentials->token);
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->headers);
}

void transfer_arm(struct transfer *transfer, struct credentials *credentials)
{
    if (credentials != transfer->credentials) {
        /* libcurl shares no connection between certificates, so a new one takes effect at once. */
        set_pem(transfer->easy, CURLOPT_SSLCERT_BLOB, credentials->certificate);
        set_pem(transfer->easy, CURLOPT_SSLKEY_BLOB, credentials->key);
        g_clear_pointer(&transfer->headers, curl_slist_free_all);
    }
    credentials_release(transfer->credentials);
    transfer->credentials = credentials;
    if (!transfer->headers)
        set_headers(transfer);

    if (transfer->body->allocated_len > MAX_KEPT_BYTES) {
        g_string_free(transfer->body, true);
        transfer->body = g_string_new(NULL);
    }
    g_string_truncate(transfer->body, 0);
    transfer->sends = 0;
    transfer->declined = false;
    transfer->failure[0] = '\0';
}

void transfer_abandon(struct transfer *transfer)
{
    transfer->result = CURLE_OPERATION_TIMEDOUT;
    g_strlcpy(transfer->failure, "the connection was dropped after another request timed out",
              sizeof transfer->failure);
}

/* Leaves a body that is not a Status in protobuf as it is. */
static void translate_status(GString *body)
{
    json_auto_t *status = protobuf_decode_reply((struct skim){body->str, body->str + body->len},
                                                FIELDS(TEXT(3, "message")));
    g_autofree char *text = status ? json_dumps(status, JSON_COMPACT) : NULL;
    if (text)
        g_string_assign(body, text);
}

struct kube_reply transfer_reply(struct transfer *transfer)
{
    if (transfer->result != CURLE_OK && !transfer->declined) {
        const char *why = transfer->failure;
        return (struct kube_reply){.body = *why ? why : curl_easy_strerror(transfer->result)};
    }
    /* When a connection that it had used before dies, libcurl sends the request again, even a POST.
     * A refusal then says nothing of the first one, which may have been carried out. */
    if (transfer->sends > 1 && status_of(transfer) / 100 != 2)
        return (struct kube_reply){.body = "the connection broke before the answer came"};
    if (transfer->takes_protobuf)
        translate_status(transfer->body);
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    return (struct kube_reply){
        .status = status_of(transfer),
        .body = transfer->body->str,
        .retry_after = CLAMP(seconds, 0, MAX_RETRY_AFTER_SECONDS) * SECOND,
    };
}
