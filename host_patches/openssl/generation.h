/* Generating a curve's keys: the default provider makes a blank one, and the core fills it in. */
#ifndef PYNQ_ECC_GENERATION_H
#define PYNQ_ECC_GENERATION_H

#include <stdbool.h>

#include "offers.h"

typedef struct {
  const pynq_ecc_table* keys;
  void (*adopt)(void* key);  /* readies any key of the default provider's for ours; may be NULL */
  bool (*fill)(void* blank); /* gives it a new pair */
} pynq_ecc_key_kind;

void* pynq_ecc_begin_generation(const pynq_ecc_key_kind* kind, void* provider, int selection,
                                const OSSL_PARAM params[]);
OSSL_FUNC_keymgmt_gen_set_template_fn pynq_ecc_set_generation_template;
OSSL_FUNC_keymgmt_gen_set_params_fn pynq_ecc_set_generation_params;
OSSL_FUNC_keymgmt_gen_fn pynq_ecc_generate;
OSSL_FUNC_keymgmt_gen_cleanup_fn pynq_ecc_end_generation;

#endif
