/* A serial as OpenSSL writes it. `crl-verify dir` and scripts revoke by this text, so a negative
 * serial needs its sign. mbedTLS's conversion also costs a long division for each digit. */
#include <mbedtls/x509_crt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pynq_ecc_stock.h"

#define LONGEST_SERIAL 64 /* bytes; OpenVPN refuses more than 40 */

typedef struct {
  uint8_t bytes[LONGEST_SERIAL]; /* of the magnitude, the least significant first */
  size_t length;
  bool is_negative;
} number;

static void drop_leading_zeros(number* value) {
  while (value->length > 0 && value->bytes[value->length - 1] == 0) value->length--;
}

static number from_twos_complement(const mbedtls_x509_buf* serial) {
  number value = {.length = serial->len, .is_negative = serial->p[0] >= 0x80};
  unsigned carry = value.is_negative;
  for (size_t i = 0; i < value.length; i++, carry >>= 8) {
    carry += serial->p[value.length - 1 - i] ^ (value.is_negative ? 0xFFu : 0);
    value.bytes[i] = (uint8_t)carry;
  }
  drop_leading_zeros(&value);
  return value;
}

static char* decimal(number value) {
  char text[3 * LONGEST_SERIAL] = {0}, *start = text + sizeof text - 1;
  do {
    unsigned remainder = 0;
    for (size_t i = value.length; i-- > 0; remainder %= 10) {
      remainder = remainder << 8 | value.bytes[i];
      value.bytes[i] = (uint8_t)(remainder / 10);
    }
    *--start = (char)('0' + remainder);
    drop_leading_zeros(&value);
  } while (value.length > 0);
  if (value.is_negative) *--start = '-';
  return strdup(start);
}

char* pynq_ecc_serial(const mbedtls_x509_crt* certificate, pynq_ecc_serial_form form) {
  if (certificate->serial.len == 0 || certificate->serial.len > LONGEST_SERIAL) return NULL;
  const number value = from_twos_complement(&certificate->serial);
  if (form == PYNQ_ECC_DECIMAL) return decimal(value);
  const bool is_username = form == PYNQ_ECC_USERNAME;
  const char* const digits = is_username ? "0123456789ABCDEF" : "0123456789abcdef";
  char text[3 * LONGEST_SERIAL + 1] = {0}, *end = text;
  if (value.length == 0) return strdup(is_username ? "0x0" : "00");
  if (is_username) end = stpcpy(text, value.is_negative ? "0x-" : "0x");
  for (size_t i = value.length; i-- > 0;) {
    *end++ = digits[value.bytes[i] >> 4];
    *end++ = digits[value.bytes[i] & 0xF];
    if (i > 0 && !is_username) *end++ = ':';
  }
  return strdup(text);
}
