#include "offers.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MOST_ALGORITHMS 64
/* A program's own query replaces the config's preference for any property that it names, as
 * stunnel's `provider!=fips` does. So there is a second property, which no program knows. */
#define PROPERTIES "provider=pynq_ecc,pynq_ecc.offload=yes"

/* Without a table, the default provider's functions are offered unchanged: they reach the core
 * through the method that our keys carry. */
static const struct {
  int operation;
  const char* start_of_name;
  pynq_ecc_table* table;
} wanted[] = {
    {OSSL_OP_KEYMGMT, "EC:", &pynq_ecc_ec_keys},
    /* Another provider's encoder must import the key, and refuses an EC key on the curve SM2. */
    {OSSL_OP_ENCODER, "EC", NULL},
    {OSSL_OP_KEYEXCH, "ECDH", NULL},
    {OSSL_OP_SIGNATURE, "ECDSA", NULL}, /* from 3.4 on, also ECDSA-SHA2-256 and its like */
    {OSSL_OP_KEYMGMT, "X25519:", &pynq_ecc_x25519_keys},
    {OSSL_OP_KEYEXCH, "X25519:", &pynq_ecc_x25519_exchange},
    {OSSL_OP_KEYMGMT, "RSA:", &pynq_ecc_rsa_keys},
    {OSSL_OP_KEYMGMT, "RSA-PSS:", &pynq_ecc_rsa_pss_keys},
    {OSSL_OP_SIGNATURE, "RSA", NULL},
    {OSSL_OP_ASYM_CIPHER, "RSA:", NULL},
    {OSSL_OP_KEM, "RSA:", NULL},
    {OSSL_OP_CIPHER, "AES-128-GCM:", &pynq_ecc_aes_128_gcm},
    {OSSL_OP_CIPHER, "AES-192-GCM:", &pynq_ecc_aes_192_gcm},
    {OSSL_OP_CIPHER, "AES-256-GCM:", &pynq_ecc_aes_256_gcm},
    {OSSL_OP_CIPHER, "ChaCha20-Poly1305", &pynq_ecc_chacha20_poly1305},
};

static OSSL_ALGORITHM offers[OSSL_OP__HIGHEST + 1][MOST_ALGORITHMS + 1];

static const OSSL_DISPATCH* complete(pynq_ecc_table* table, const OSSL_DISPATCH* software) {
  table->software = software;
  OSSL_DISPATCH* kept = table->functions;
  for (const OSSL_DISPATCH* listed = kept; listed->function_id != 0; listed++) {
    const OSSL_DISPATCH* const theirs = pynq_ecc_entry(software, listed->function_id);
    if (theirs->function != NULL) *kept++ = listed->function != NULL ? *listed : *theirs;
  }
  *kept = (OSSL_DISPATCH){0, NULL};
  return table->functions;
}

static void append(OSSL_ALGORITHM* list, OSSL_ALGORITHM algorithm) {
  size_t count = 0;
  while (list[count].algorithm_names != NULL) count++;
  if (count < MOST_ALGORITHMS) list[count] = algorithm;
}

/* An encoder's properties end with its format, which ours keep for the life of the process. */
static const char* properties_for(const OSSL_ALGORITHM* theirs) {
  const char* const format = strstr(theirs->property_definition, ",output=");
  if (format == NULL) return PROPERTIES;
  char* joined;
  return asprintf(&joined, PROPERTIES "%s", format) >= 0 ? joined : NULL;
}

void pynq_ecc_borrow(const OSSL_PROVIDER* software) {
  for (size_t i = 0; i < COUNT(wanted); i++) {
    const char* const start = wanted[i].start_of_name;
    int no_cache;
    const OSSL_ALGORITHM* theirs =
        OSSL_PROVIDER_query_operation(software, wanted[i].operation, &no_cache);
    for (; theirs->algorithm_names != NULL; theirs++) {
      if (strncmp(theirs->algorithm_names, start, strlen(start)) != 0) continue;
      OSSL_ALGORITHM ours = *theirs;
      ours.property_definition = properties_for(theirs);
      if (ours.property_definition == NULL) continue;
      if (wanted[i].table != NULL)
        ours.implementation = complete(wanted[i].table, theirs->implementation);
      append(offers[wanted[i].operation], ours);
    }
  }
}

const OSSL_ALGORITHM* pynq_ecc_offers(int operation) {
  const bool known = operation >= 0 && (size_t)operation < COUNT(offers);
  return known && offers[operation][0].algorithm_names != NULL ? offers[operation] : NULL;
}
