/* Makes a P-384 key for each line of input, and prints how that went. With an argument it starts
 * the shim itself and takes its log; without, it calls nothing of the shim's. */
#include <stdio.h>

#include "psa/crypto.h"
#include "pynq_ecc.h"

static void print_line(int is_warning, const char* line) {
  printf("%s %s\n", is_warning ? "[warning]" : "[note]", line);
}

static const char* make_key(void) {
  psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
  psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1));
  psa_set_key_bits(&attributes, 384);
  psa_key_id_t key;
  psa_status_t status = psa_generate_key(&attributes, &key);
  if (status == PSA_SUCCESS) {
    uint8_t point[PSA_EXPORT_PUBLIC_KEY_MAX_SIZE];
    size_t length;
    status = psa_export_public_key(key, point, sizeof point, &length);
    psa_destroy_key(key);
  }
  if (status == PSA_ERROR_HARDWARE_FAILURE) return "hardware failure";
  return status == PSA_SUCCESS ? "made" : "other failure";
}

int main(int argc, char** argv) {
  (void)argv;
  setvbuf(stdout, NULL, _IOLBF, 0);
  pynq_ecc_logger* const logger = print_line;
  if (argc > 1) printf("start: %d\n", pynq_ecc_start(logger));
  if (psa_crypto_init() != PSA_SUCCESS) return 1;
  for (int character; (character = getchar()) != EOF;) {
    if (character == '\n') printf("key: %s\n", make_key());
  }
  if (argc > 1) pynq_ecc_log_totals();
  return 0;
}
