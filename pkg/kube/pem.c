/* PEM checks, through OpenSSL. Its error queue is cleared after a failure, because libcurl reads
 * the same queue. */
#include "kube/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

/* Given as the passphrase, so that OpenSSL does not ask for one on the terminal. */
#define NO_PASSPHRASE ((char[]){""})

static bool refuse(GError **error, const char *why)
{
    ERR_clear_error();
    return FAIL(error, "%s", why);
}

static X509 *parse_certificate(const char *pem)
{
    g_autoptr(BIO) text = BIO_new_mem_buf(pem, -1);
    return PEM_read_bio_X509(text, NULL, NULL, NO_PASSPHRASE);
}

static EVP_PKEY *parse_key(const char *pem)
{
    g_autoptr(BIO) text = BIO_new_mem_buf(pem, -1);
    return PEM_read_bio_PrivateKey(text, NULL, NULL, NO_PASSPHRASE);
}

bool pem_check_certificate(const char *certificate, GError **error)
{
    g_autoptr(X509) parsed = parse_certificate(certificate);
    return parsed || refuse(error, "not a PEM certificate");
}

bool pem_check_pair(const char *certificate, const char *key, GError **error)
{
    if (!certificate && !key)
        return true;
    if (!certificate || !key)
        return refuse(error, "a client certificate and its key must be given together");

    g_autoptr(X509) parsed_certificate = parse_certificate(certificate);
    if (!parsed_certificate)
        return refuse(error, "the client certificate is not a PEM certificate");
    g_autoptr(EVP_PKEY) parsed_key = parse_key(key);
    if (!parsed_key)
        return refuse(error, "the client key is not an unencrypted PEM key");
    if (X509_check_private_key(parsed_certificate, parsed_key) != 1)
        return refuse(error, "the client key does not belong to the client certificate");
    return true;
}
