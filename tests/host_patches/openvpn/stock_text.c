/* Answer "suites LIST" with their number, "field OID" with its name, and "TAG HEX" with the subject
 * of that common name. */
#include <mbedtls/oid.h>
#include <mbedtls/x509_crt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pynq_ecc_stock.h"

static const char* untranslated(const char* name) {
  return name;
}

static void count_suites(const char* list) {
  int suites[PYNQ_ECC_MOST_SUITES] = {0}, level = 0, count = 0;
  pynq_ecc_choose_tls13_suites(suites, list);
  const bool refused = pynq_ecc_choose_suites(suites, list, untranslated, &level) != NULL;
  while (!refused && suites[count] != 0) count++;
  printf("%d\n", count);
}

static void show_subject(const char* line) {
  char* hex;
  const int tag = (int)strtol(line, &hex, 10);
  const size_t length = strlen(++hex) / 2;
  unsigned char* const bytes = malloc(length); /* no larger, so that an overrun is seen */
  for (size_t i = 0; i < length; i++) sscanf(hex + 2 * i, "%2hhx", &bytes[i]);
  unsigned char oid[] = MBEDTLS_OID_AT_CN;
  const mbedtls_x509_crt certificate = {
      .subject = {.oid = {MBEDTLS_ASN1_OID, sizeof oid - 1, oid}, .val = {tag, length, bytes}}};
  char* const subject = pynq_ecc_subject(&certificate);
  puts(subject != NULL ? subject : "refused");
  free(subject);
  free(bytes);
}

static void show_field_name(const char* numbers) {
  mbedtls_asn1_buf oid = {0};
  mbedtls_oid_from_numeric_string(&oid, numbers, strlen(numbers));
  char* const name = pynq_ecc_field_name(&oid);
  puts(name);
  free(name);
  free(oid.p);
}

int main(void) {
  char line[8192];
  while (fgets(line, sizeof line, stdin) != NULL) {
    line[strcspn(line, "\n")] = '\0';
    if (strncmp(line, "suites ", strlen("suites ")) == 0) {
      count_suites(line + strlen("suites "));
    } else if (strncmp(line, "field ", strlen("field ")) == 0) {
      show_field_name(line + strlen("field "));
    } else {
      show_subject(line);
    }
  }
  return 0;
}
