#include "der.h"

#include <string.h>
#include <time.h>

#define LONG_TAG 0x1F

bool der_equal(der a, der b) {
  return a.len == b.len && (a.len == 0 || memcmp(a.p, b.p, a.len) == 0);
}

bool der_take_any(der* from, int* tag, der* contents) {
  if (from->len < 2 || (from->p[0] & LONG_TAG) == LONG_TAG) return false;
  const uint8_t* const end = from->p + from->len;
  uint8_t* at = (uint8_t*)from->p + 1;
  size_t length;
  /* 0x80 is BER's "indefinite length", which mbedTLS refuses. */
  if (mbedtls_asn1_get_len(&at, end, &length) != 0) return false;
  /* mbedTLS would take a padded length, which gives a certificate another fingerprint. */
  if (from->p[1] >= 0x80 && (length < 0x80 || from->p[2] == 0)) return false;
  *tag = from->p[0];
  *from = (der){at + length, (size_t)(end - at) - length};
  *contents = (der){at, length};
  return true;
}

bool der_take(der* from, int tag, der* contents) {
  return from->len > 0 && from->p[0] == tag && der_take_any(from, &tag, contents);
}

bool der_unwrap(der whole, int tag, der* contents) {
  return der_take(&whole, tag, contents) && whole.len == 0;
}

static bool take_if(der* from, int tag, der* contents, bool (*is_valid)(der)) {
  der rest = *from, found;
  if (!der_take(&rest, tag, &found) || found.len == 0 || !is_valid(found)) return false;
  *from = rest;
  *contents = found;
  return true;
}

/* Each value has one encoding, so that comparing bytes compares values. */
bool der_is_oid(der oid) {
  for (size_t i = 0; i < oid.len; i++) {
    if (oid.p[i] == 0x80 && (i == 0 || oid.p[i - 1] < 0x80)) return false;
  }
  return oid.len > 0 && oid.p[oid.len - 1] < 0x80;
}

static bool is_integer(der integer) {
  return integer.len == 1 || integer.p[0] != (integer.p[1] < 0x80 ? 0x00 : 0xFF);
}

static bool is_boolean(der boolean) {
  return boolean.len == 1;
}

static bool is_bit_string(der bits) {
  const unsigned unused = bits.p[0];
  return unused < 8 && (bits.len == 1 || bits.p[bits.len - 1] % (1u << unused) == 0);
}

bool der_take_oid(der* from, der* oid) {
  return take_if(from, MBEDTLS_ASN1_OID, oid, der_is_oid);
}

bool der_take_integer(der* from, int tag, der* integer) {
  return take_if(from, tag, integer, is_integer);
}

bool der_take_boolean(der* from, int tag, bool* value) {
  der byte;
  if (!take_if(from, tag, &byte, is_boolean)) return false;
  *value = byte.p[0] != 0;
  return true;
}

bool der_take_bits(der* from, int tag, uint8_t* bits) {
  der string;
  if (!take_if(from, tag, &string, is_bit_string)) return false;
  *bits = string.len > 1 ? string.p[1] : 0;
  return true;
}

#define ONE_YEAR 10000000000
#define ONE_DAY 1000000

static bool is_in_the_calendar(der_time moment) {
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const int date = (int)(moment / ONE_DAY), clock = (int)(moment % ONE_DAY);
  const int year = date / 10000, month = date / 100 % 100, day = date % 100;
  const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return month >= 1 && month <= 12 && day >= 1 &&
         day <= days[month - 1] + (month == 2 && is_leap) && clock / 10000 < 24 &&
         clock / 100 % 100 < 60 && clock % 100 < 60;
}

/* RFC 5280, 4.1.2.5: with seconds, without fractions, and ending in Z. */
bool der_take_time(der* from, der_time* moment) {
  der rest = *from, text;
  const bool is_short = der_take(&rest, MBEDTLS_ASN1_UTC_TIME, &text);
  if (!is_short && !der_take(&rest, MBEDTLS_ASN1_GENERALIZED_TIME, &text)) return false;
  const size_t digits = is_short ? 12 : 14;
  if (text.len != digits + 1 || text.p[digits] != 'Z') return false;
  der_time value = 0;
  for (size_t i = 0; i < digits; i++) {
    if (text.p[i] < '0' || text.p[i] > '9') return false;
    value = 10 * value + (text.p[i] - '0');
  }
  if (is_short) value += (value < 50 * ONE_YEAR ? 2000 : 1900) * ONE_YEAR;
  if (!is_in_the_calendar(value)) return false;
  *from = rest;
  *moment = value;
  return true;
}

der_time der_now(void) {
  const time_t seconds = time(NULL);
  struct tm now;
  if (gmtime_r(&seconds, &now) == NULL) return 0; /* at which nothing is valid yet */
  const int date = (now.tm_year + 1900) * 10000 + (now.tm_mon + 1) * 100 + now.tm_mday;
  return (der_time)date * ONE_DAY + now.tm_hour * 10000 + now.tm_min * 100 + now.tm_sec;
}

bool der_take_extension(der* from, der_extension* extension) {
  der rest = *from, fields;
  *extension = (der_extension){0};
  if (!der_take(&rest, DER_SEQUENCE, &fields) || !der_take_oid(&fields, &extension->oid)) {
    return false;
  }
  der_take_boolean(&fields, MBEDTLS_ASN1_BOOLEAN, &extension->is_critical);
  if (!der_unwrap(fields, MBEDTLS_ASN1_OCTET_STRING, &extension->value)) return false;
  const der oid = extension->oid;
  if (oid.len == 3 && der_equal((der){oid.p, 2}, DER("\x55\x1D"))) extension->number = oid.p[2];
  *from = rest;
  return true;
}
