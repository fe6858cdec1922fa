/* Checks certificates and keys when they are read, so that a bad one is reported with its source
 * and not as a failed handshake later. Errors never quote the text. */
#pragma once

#include "base/base.h"

MUST_USE bool pem_check_certificate(const char *certificate, GError **error);

/* Either may be NULL, which passes only if both are. */
MUST_USE bool pem_check_pair(const char *certificate, const char *key, GError **error);
