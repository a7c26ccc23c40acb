#include <stdio.h>

#include "psa/crypto.h"
#include "pynq_ecc.h"

int main(void) {
  if (pynq_ecc_start(NULL) != 0 || psa_crypto_init() != PSA_SUCCESS) return 1;

  const psa_algorithm_t ecdsa = PSA_ALG_ECDSA(PSA_ALG_SHA_384);
  psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
  psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1));
  psa_set_key_bits(&attributes, 384);
  psa_set_key_algorithm(&attributes, ecdsa);
  psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_SIGN_MESSAGE | PSA_KEY_USAGE_VERIFY_MESSAGE);

  const uint8_t text[] = "hello";
  uint8_t signature[PSA_SIGNATURE_MAX_SIZE];
  size_t length;
  psa_key_id_t key;
  if (psa_generate_key(&attributes, &key) ||
      psa_sign_message(key, ecdsa, text, sizeof text, signature, sizeof signature, &length) ||
      psa_verify_message(key, ecdsa, text, sizeof text, signature, length)) {
    return 1;
  }
  puts("the signature is good");
  pynq_ecc_log_totals();
  return 0;
}
