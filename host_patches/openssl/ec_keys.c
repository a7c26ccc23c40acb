/* Keys on any of OpenSSL's Weierstrass curves: the default provider's EC_KEY, with our method. */
#include "ec_method.h"
#include "generation.h"

#define SOFTWARE(name, id) PYNQ_ECC_SOFTWARE(&pynq_ecc_ec_keys, keymgmt_##name, KEYMGMT_##id)

static void adopt(void* key) {
  if (key != NULL) EC_KEY_set_method(key, pynq_ecc_ec_method());
}

static void* new_key(void* provider) {
  void* const key = pynq_ecc_ec_method() != NULL ? SOFTWARE(new, NEW)(provider) : NULL;
  adopt(key);
  return key;
}

static void* duplicate(const void* original, int selection) {
  void* const key = SOFTWARE(dup, DUP)(original, selection);
  adopt(key);
  return key;
}

/* The full check adds that n · Q is infinity, as it is for every point of these two curves. */
static int validate(const void* key, int selection, int kind) {
  const int enough = pynq_ecc_is_on_a_core_curve(key) ? OSSL_KEYMGMT_VALIDATE_QUICK_CHECK : kind;
  return SOFTWARE(validate, VALIDATE)(key, selection, enough);
}

static bool fill(void* key) {
  return EC_KEY_generate_key(key) == 1;
}

static void* begin_generation(void* provider, int selection, const OSSL_PARAM params[]) {
  static const pynq_ecc_key_kind kind = {&pynq_ecc_ec_keys, adopt, fill};
  if (pynq_ecc_ec_method() == NULL) return NULL;
  return pynq_ecc_begin_generation(&kind, provider, selection, params);
}

static const OSSL_PARAM* generation_params(void* generation, void* provider) {
  (void)generation;
  return SOFTWARE(gen_settable_params, GEN_SETTABLE_PARAMS)(NULL, provider);
}

pynq_ecc_table pynq_ecc_ec_keys = {
    .functions = {
        PYNQ_ECC_THEIR_KEY_FUNCTIONS,
        PYNQ_ECC_OURS(KEYMGMT_NEW, new_key),
        PYNQ_ECC_OURS(KEYMGMT_DUP, duplicate),
        PYNQ_ECC_OURS(KEYMGMT_VALIDATE, validate),
        PYNQ_ECC_OURS(KEYMGMT_GEN_INIT, begin_generation),
        PYNQ_ECC_OURS(KEYMGMT_GEN_SET_TEMPLATE, pynq_ecc_set_generation_template),
        PYNQ_ECC_OURS(KEYMGMT_GEN_SET_PARAMS, pynq_ecc_set_generation_params),
        PYNQ_ECC_OURS(KEYMGMT_GEN_SETTABLE_PARAMS, generation_params),
        PYNQ_ECC_OURS(KEYMGMT_GEN, pynq_ecc_generate),
        PYNQ_ECC_OURS(KEYMGMT_GEN_CLEANUP, pynq_ecc_end_generation),
    }};
