/* OpenSSL's names for groups, ciphers and digests. It minds no letter's case. */
#include <mbedtls/cipher.h>
#include <mbedtls/ecp.h>
#include <mbedtls/md.h>
#include <mbedtls/ssl.h>
#include <string.h>
#include <strings.h>

#include "pynq_ecc_stock.h"

/* Those of OpenSSL's names that are not among mbedTLS's curves. */
static const struct {
  const char* name;
  uint16_t id;
} GROUPS[] = {
    {"prime256v1", MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1},
    {"P-256", MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1},
    {"P-384", MBEDTLS_SSL_IANA_TLS_GROUP_SECP384R1},
    {"P-521", MBEDTLS_SSL_IANA_TLS_GROUP_SECP521R1},
    {"P-224", MBEDTLS_SSL_IANA_TLS_GROUP_SECP224R1},
    {"ffdhe2048", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE2048},
    {"ffdhe3072", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE3072},
    {"ffdhe4096", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE4096},
    {"ffdhe6144", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE6144},
    {"ffdhe8192", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE8192},
};

uint16_t pynq_ecc_group_id(const char* name) {
  name += strspn(name, "?*"); /* OpenSSL 3.5's marks for "optional" and "send a key share" */
  for (size_t i = 0; i < sizeof GROUPS / sizeof *GROUPS; i++) {
    if (strcasecmp(name, GROUPS[i].name) == 0) return GROUPS[i].id;
  }
  for (const mbedtls_ecp_curve_info* curve = mbedtls_ecp_curve_list(); curve->name; curve++) {
    if (strcasecmp(name, curve->name) == 0) return curve->tls_id;
  }
  return 0;
}

static const struct {
  const char *alias, *name;
} ALIASES[] = {
    {"AES128", "AES-128-CBC"},
    {"AES192", "AES-192-CBC"},
    {"AES256", "AES-256-CBC"},
    {"id-aes128-GCM", "AES-128-GCM"},
    {"id-aes192-GCM", "AES-192-GCM"},
    {"id-aes256-GCM", "AES-256-GCM"},
    {"DES3", "DES-EDE3-CBC"},
    {"SHA-1", "SHA1"},
    {"SHA-224", "SHA224"},
    {"SHA2-224", "SHA224"},
    {"SHA-256", "SHA256"},
    {"SHA2-256", "SHA256"},
    {"SHA-384", "SHA384"},
    {"SHA2-384", "SHA384"},
    {"SHA-512", "SHA512"},
    {"SHA2-512", "SHA512"},
    {"RIPEMD-160", "RIPEMD160"},
};

static const char* unaliased(const char* name) {
  for (size_t i = 0; i < sizeof ALIASES / sizeof *ALIASES; i++) {
    if (strcasecmp(name, ALIASES[i].alias) == 0) return ALIASES[i].name;
  }
  return name;
}

/* OpenVPN looks names up all through a handshake, so the usual spelling is tried first. */
const mbedtls_cipher_info_t* pynq_ecc_cipher_called(const char* name) {
  const mbedtls_cipher_info_t* cipher = mbedtls_cipher_info_from_string(name);
  if (cipher != NULL) return cipher;
  name = unaliased(name);
  for (const int* type = mbedtls_cipher_list(); *type != 0; type++) {
    cipher = mbedtls_cipher_info_from_type((mbedtls_cipher_type_t)*type);
    if (strcasecmp(name, mbedtls_cipher_info_get_name(cipher)) == 0) return cipher;
  }
  return NULL;
}

const mbedtls_md_info_t* pynq_ecc_digest_called(const char* name) {
  const mbedtls_md_info_t* digest = mbedtls_md_info_from_string(name);
  if (digest != NULL) return digest;
  name = unaliased(strncasecmp(name, "RSA-", strlen("RSA-")) == 0 ? name + strlen("RSA-") : name);
  for (const int* type = mbedtls_md_list(); *type != 0; type++) {
    digest = mbedtls_md_info_from_type((mbedtls_md_type_t)*type);
    if (strcasecmp(name, mbedtls_md_get_name(digest)) == 0) return digest;
  }
  return NULL;
}
