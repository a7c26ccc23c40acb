/* Scripts and `verify-x509-name` compare a subject as text, so it must be OpenSSL's text. */
#include <mbedtls/oid.h>
#include <mbedtls/x509_crt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "field_names.h"
#include "pynq_ecc_stock.h"

#define LONGEST_OID 80

char* pynq_ecc_field_name(const mbedtls_asn1_buf* oid) {
  char numbers[LONGEST_OID];
  if (mbedtls_oid_get_numeric_string(numbers, sizeof numbers, oid) < 0) return NULL;
  for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++) {
    if (strcmp(numbers, FIELDS[i].oid) == 0) return strdup(FIELDS[i].name);
  }
  return strdup(numbers);
}

/* Return the field's OID, or `name` if it is in no table, since that may be an OID itself. */
static const char* oid_called(const char* name) {
  for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++) {
    const char* const long_name = FIELDS[i].long_name;
    if (strcmp(name, FIELDS[i].name) == 0 || (long_name && strcmp(name, long_name) == 0)) {
      return FIELDS[i].oid;
    }
  }
  return name;
}

bool pynq_ecc_is_field(const char* name) {
  return oid_called(name) != name;
}

char* pynq_ecc_field(const mbedtls_x509_crt* certificate, const char* name, bool is_last) {
  const char* const wanted = oid_called(name);
  const mbedtls_x509_name* found = NULL;
  for (const mbedtls_x509_name* field = &certificate->subject; field && (is_last || !found);
       field = field->next) {
    char numbers[LONGEST_OID];
    if (mbedtls_oid_get_numeric_string(numbers, sizeof numbers, &field->oid) > 0 &&
        strcmp(numbers, wanted) == 0) {
      found = field;
    }
  }
  return found ? pynq_ecc_field_value(&found->val) : NULL;
}

static char* put_utf8(char* out, uint32_t character) {
  static const uint8_t first_byte[] = {0x00, 0xC0, 0xE0, 0xF0};
  int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  *out++ = (char)(first_byte[following] | character >> 6 * following);
  while (following-- > 0) *out++ = (char)(0x80 | (character >> 6 * following & 0x3F));
  return out;
}

char* pynq_ecc_field_value(const mbedtls_asn1_buf* value) {
  const size_t width = value->tag == MBEDTLS_ASN1_UNIVERSAL_STRING ? 4
                       : value->tag == MBEDTLS_ASN1_BMP_STRING     ? 2
                                                                   : 1;
  char* const text = value->len % width == 0 ? calloc(value->len + 1, 2) : NULL;
  char* out = text;
  for (size_t at = 0; text != NULL && at < value->len; at += width) {
    uint32_t character = 0;
    for (size_t i = 0; i < width; i++) character = character << 8 | value->p[at + i];
    if (character == 0 || character > 0x10FFFF) {
      free(text);
      return NULL;
    }
    if (value->tag == MBEDTLS_ASN1_UTF8_STRING) {
      *out++ = (char)character;
    } else {
      out = put_utf8(out, character);
    }
  }
  return text;
}

static bool write_field(FILE* stream, const mbedtls_x509_name* field) {
  char* const name = pynq_ecc_field_name(&field->oid);
  char* const value = pynq_ecc_field_value(&field->val);
  const bool is_text = name != NULL && value != NULL;
  if (is_text) {
    fprintf(stream, "%s=", name);
    for (const unsigned char* byte = (const unsigned char*)value; *byte != '\0'; byte++) {
      if (*byte < ' ' || *byte == 0x7F) {
        fprintf(stream, "\\%02X", *byte);
      } else {
        if (*byte == '\\') fputc('\\', stream);
        fputc(*byte, stream);
      }
    }
  }
  free(name);
  free(value);
  return is_text;
}

char* pynq_ecc_subject(const mbedtls_x509_crt* certificate) {
  char* subject;
  size_t length;
  FILE* const stream = open_memstream(&subject, &length);
  if (stream == NULL) return NULL;
  bool is_whole = true;
  for (const mbedtls_x509_name* field = &certificate->subject; field && is_whole;
       field = field->next) {
    is_whole = write_field(stream, field);
    if (field->next) fputs(field->MBEDTLS_PRIVATE(next_merged) ? " + " : ", ", stream);
  }
  is_whole = is_whole && !ferror(stream);
  if (fclose(stream) == 0 && is_whole) return subject;
  free(subject);
  return NULL;
}
