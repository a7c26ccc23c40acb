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
struct pynq_ecc_trust;

#define PYNQ_ECC_USE_PROVIDER \
  "run the system's OpenVPN with the pynq-ecc provider (see `pynq-ecc check FILE`)"

#define PYNQ_ECC_MALFORMED \
  "malformed, or in a form that this build cannot read: issue it again, or " PYNQ_ECC_USE_PROVIDER

/* A list of cipher suites or of groups ends with 0, and has room for this many numbers. */
#define PYNQ_ECC_MOST_SUITES 256
#define PYNQ_ECC_MOST_GROUPS 32

/* What stock OpenVPN's default `tls-cipher` comes to. RSA key transport has no forward secrecy. */
#define PYNQ_ECC_DEFAULT_SUITES "DEFAULT:!kRSA"

/* Return the IANA name of a suite that OpenSSL calls `name`, or else `name`. */
typedef const char* pynq_ecc_suite_translator(const char* name);

/* Fill `suites` from `tls-cipher`, which is in OpenSSL's list syntax and leaves TLS 1.3 alone.
 * `level` gets its @SECLEVEL, if it has one. Returns NULL, or why the list cannot be used. */
const char* pynq_ecc_choose_suites(int* suites, const char* list,
                                   pynq_ecc_suite_translator* translate, int* level);

/* Replace the TLS 1.3 part of `suites` by `tls-ciphersuites`.
 * Returns NULL, or why the list cannot be used. */
const char* pynq_ecc_choose_tls13_suites(int* suites, const char* list);

/* Drop the suites that need `dh`, or all but those of TLS 1.3. */
void pynq_ecc_drop_dhe_suites(int* suites);
void pynq_ecc_drop_tls12_suites(int* suites);

typedef void pynq_ecc_skipped_group(const char* name, const char* reason);

/* Fill `groups` from `tls-groups`, which may be NULL. Returns NULL, or why it cannot be used. */
const char* pynq_ecc_choose_groups(uint16_t* groups, const char* list,
                                   const struct pynq_ecc_trust* trust, bool has_tls13,
                                   pynq_ecc_skipped_group* report);

/* Return the cipher or the digest of any of OpenSSL's names for it, or NULL. */
const struct mbedtls_cipher_info_t* pynq_ecc_cipher_called(const char* name);
const struct mbedtls_md_info_t* pynq_ecc_digest_called(const char* name);

/* Return the cause and the remedy if mbedTLS is why an option is unknown, or else NULL. */
const char* pynq_ecc_explain_option(const char* option);

/* Likewise if mbedTLS and OpenSSL would not read a value of `remote-cert-eku` alike. */
const char* pynq_ecc_explain_purpose(const char* purpose);

/* Likewise for what mbedTLS returned from reading a certificate or a key, or from a handshake. */
const char* pynq_ecc_explain_error(int error);

/* Likewise if mbedTLS would not use a server's own certificate. */
const char* pynq_ecc_explain_own_usage(const struct mbedtls_x509_crt* own);

/* These return text as OpenSSL writes it, for the caller to free, or NULL if there is none: a
 * field's name, its value in UTF-8, and a whole subject. A value that holds a zero has none. */
char* pynq_ecc_field_name(const struct mbedtls_asn1_buf* oid);
char* pynq_ecc_field_value(const struct mbedtls_asn1_buf* value);
char* pynq_ecc_subject(const struct mbedtls_x509_crt* certificate);

/* Likewise the first or the last value of a subject's field, by any of OpenSSL's names for it. */
bool pynq_ecc_is_field(const char* name);
char* pynq_ecc_field(const struct mbedtls_x509_crt* certificate, const char* name, bool is_last);

/* Likewise a serial: as 2748, as 0a:bc, or as 0x0ABC. */
typedef enum { PYNQ_ECC_DECIMAL, PYNQ_ECC_BYTES, PYNQ_ECC_USERNAME } pynq_ecc_serial_form;
char* pynq_ecc_serial(const struct mbedtls_x509_crt* certificate, pynq_ecc_serial_form form);

#endif
