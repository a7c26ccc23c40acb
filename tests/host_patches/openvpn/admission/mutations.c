/* Usage: mutations ROUNDS CA SENT CRLS. Change a few bytes of each certificate and CRL, and give
 * the result to every check, even those that a wrong signature would keep it from. Prints how
 * many were still readable, and how many changed leaves were admitted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crl.h"
#include "name_constraints.h"
#include "pem.h"
#include "revocation.h"

static pynq_ecc_trust trust;
static mbedtls_x509_crt sent;
static certificate* peer; /* the leaf, and then its issuer */
static int rounds, readable, admitted;

static void use_certificate(const uint8_t* data, size_t length) {
  mbedtls_x509_crt changed = {0};
  size_t count;
  certificate* const decoded = certificate_append(&changed, data, length) == 0
                                   ? certificate_decode_all(&changed, &count)
                                   : NULL;
  if (decoded != NULL) {
    bool has_crl;
    pynq_ecc_path path;
    readable++;
    name_constraints_check(&peer[1], decoded, true);
    name_constraints_check(decoded, &peer[0], true);
    revocation_check(&trust, (certificate*[]){decoded, &peer[1]}, 2, der_now(), &has_crl);
    changed.next = sent.next;
    admitted += pynq_ecc_validate_path(&trust, &changed, PYNQ_ECC_CLIENT, &path) == NULL;
    changed.next = NULL;
  }
  free(decoded);
  mbedtls_x509_crt_free(&changed);
}

static void use_crl(const uint8_t* data, size_t length) {
  const pynq_ecc_trust other = {.crls = crl_decode(data, length)};
  if (other.crls == NULL) return;
  bool has_crl;
  readable++;
  revocation_check(&other, (certificate*[]){&peer[0], &peer[1]}, 2, der_now(), &has_crl);
  crl_free(other.crls);
}

static const char* mutate(void* context, pem_kind kind, der data) {
  (void)context;
  uint8_t* const copy = malloc(data.len);
  for (int round = 0; round < rounds; round++) {
    memcpy(copy, data.p, data.len);
    for (int changes = 1 + rand() % 3; changes > 0; changes--) {
      uint8_t* const byte = &copy[(size_t)rand() % data.len];
      *byte = (uint8_t[]){0, *byte - 1, *byte + 1, *byte ^ 0x80, (uint8_t)rand()}[rand() % 5];
    }
    if (memcmp(copy, data.p, data.len) == 0) continue;
    (kind == PEM_CRL ? use_crl : use_certificate)(copy, data.len);
  }
  free(copy);
  return NULL;
}

int main(int count, char** arguments) {
  static mbedtls_x509_crt ca;
  size_t length;
  pynq_ecc_path path;
  if (count != 5 || pynq_ecc_load_authorities(&trust, &ca, arguments[2], false, true) ||
      pynq_ecc_load_certificates(&sent, arguments[3], false) ||
      pynq_ecc_load_crls(&trust, arguments[4], false) ||
      pynq_ecc_validate_path(&trust, &sent, PYNQ_ECC_CLIENT, &path)) {
    return 1;
  }
  rounds = atoi(arguments[1]);
  peer = certificate_decode_all(&sent, &length);
  pem_read(arguments[3], false, mutate, NULL);
  pem_read(arguments[4], false, mutate, NULL);
  printf("%d %d\n", readable, admitted);
  return 0;
}
