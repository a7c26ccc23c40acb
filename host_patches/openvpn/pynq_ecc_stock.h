/* For the project's own OpenVPN patch: a config means on mbedTLS what it means on OpenSSL. */
#ifndef PYNQ_ECC_STOCK_H
#define PYNQ_ECC_STOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mbedtls_asn1_buf;
struct mbedtls_cipher_info_t;
struct mbedtls_md_info_t;
struct mbedtls_x509_crt;

#define PYNQ_ECC_USE_PROVIDER \
  "run the system's OpenVPN with the pynq-ecc provider (see `pynq-ecc check FILE`)"

/* A list of cipher suites ends with 0, and has room for this many numbers. */
#define PYNQ_ECC_MOST_SUITES 256

/* Return the IANA name of a suite that OpenSSL calls `name`, or else `name`. */
typedef const char* pynq_ecc_suite_translator(const char* name);

/* Fill `suites` from `tls-cipher`, which is in OpenSSL's list syntax and leaves TLS 1.3 alone.
 * `level` gets its @SECLEVEL, if it has one. Returns NULL, or why the list cannot be used. */
const char* pynq_ecc_choose_suites(int* suites, const char* list,
                                   pynq_ecc_suite_translator* translate, int* level);

/* Replace the TLS 1.3 part of `suites`, or of mbedTLS's own if it is empty, by `tls-ciphersuites`.
 * Returns NULL, or why the list cannot be used. */
const char* pynq_ecc_choose_tls13_suites(int* suites, const char* list);

/* Return TLS's number for a group of `tls-groups`, or 0 if mbedTLS does not have it. */
uint16_t pynq_ecc_group_id(const char* name);

/* Return the cipher or the digest of any of OpenSSL's names for it, or NULL. */
const struct mbedtls_cipher_info_t* pynq_ecc_cipher_called(const char* name);
const struct mbedtls_md_info_t* pynq_ecc_digest_called(const char* name);

/* Return the cause and the remedy if mbedTLS is why an option is unknown, or else NULL. */
const char* pynq_ecc_explain_option(const char* option);

/* Likewise for what mbedTLS returned from reading a certificate or a key. */
const char* pynq_ecc_explain_error(int error);

/* These return text as OpenSSL writes it, for the caller to free, or NULL if there is none: a
 * field's name, its value in UTF-8, and a whole subject. A value that holds a zero has none. */
char* pynq_ecc_field_name(const struct mbedtls_asn1_buf* oid);
char* pynq_ecc_field_value(const struct mbedtls_asn1_buf* value);
char* pynq_ecc_subject(const struct mbedtls_x509_crt* certificate);

#endif
