/* Read ASN.1 in DER. A function that fails leaves its input where it was, so an optional element
 * is simply tried, and a damaged one is caught when its container does not come out empty. */
#ifndef PYNQ_ECC_DER_H
#define PYNQ_ECC_DER_H

#include <mbedtls/asn1.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes that belong to someone else. `p` is NULL for an element that is absent. */
typedef struct {
  const uint8_t* p;
  size_t len;
} der;

#define DER(literal) ((der){(const uint8_t*)(literal), sizeof(literal) - 1})
#define DER_OF(buffer) ((der){(buffer).p, (buffer).len})

#define DER_SEQUENCE (MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_SEQUENCE)
#define DER_SET (MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_SET)
#define DER_PRIMITIVE(number) (MBEDTLS_ASN1_CONTEXT_SPECIFIC | (number))
#define DER_CONSTRUCTED(number) (MBEDTLS_ASN1_CONSTRUCTED | DER_PRIMITIVE(number))

bool der_equal(der a, der b);
bool der_is_oid(der contents);

/* Take the first element off `from`. */
bool der_take_any(der* from, int* tag, der* contents);
bool der_take(der* from, int tag, der* contents);
bool der_take_oid(der* from, der* oid);
bool der_take_integer(der* from, int tag, der* integer);
bool der_take_boolean(der* from, int tag, bool* value);
/* Gives the first eight bits, with bit 0 as 0x80. */
bool der_take_bits(der* from, int tag, uint8_t* bits);

/* Whether `whole` is one element with this tag, and nothing more. */
bool der_unwrap(der whole, int tag, der* contents);

/* The decimal number YYYYMMDDhhmmss, in UTC. A 32-bit time_t would end in 2038. */
typedef int64_t der_time;
bool der_take_time(der* from, der_time* moment);
der_time der_now(void);

typedef struct {
  der oid, value;
  int number; /* n for the OID 2.5.29.n, or else 0 */
  bool is_critical;
} der_extension;
bool der_take_extension(der* from, der_extension* extension);

#endif
