/* OpenSSL's names for ciphers and digests. It minds no letter's case. */
#include <mbedtls/cipher.h>
#include <mbedtls/md.h>
#include <string.h>
#include <strings.h>

#include "pynq_ecc_stock.h"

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
