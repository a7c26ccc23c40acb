/* RSA and RSA-PSS keys: the default provider's RSA, with our method.
 *
 * It refuses to duplicate such a key, so none is offered, and OpenSSL exports and imports instead.
 */
#include "offers.h"
#include "rsa_method.h"

#define SOFTWARE(keys, name, id) PYNQ_ECC_SOFTWARE(keys, keymgmt_##name, KEYMGMT_##id)

/* Only for a key that has not been used: changing the method frees what a use leaves in it. */
static void* adopted(const pynq_ecc_table* keys, void* key) {
  const RSA_METHOD* const method = pynq_ecc_rsa_method();
  if (key == NULL || (method != NULL && RSA_set_method(key, method))) return key;
  SOFTWARE(keys, free, FREE)(key);
  return NULL;
}

/* The search for primes is software's. */
static void* generate(const pynq_ecc_table* keys, void* generation, OSSL_CALLBACK* progress,
                      void* argument) {
  void* const made = SOFTWARE(keys, gen, GEN)(generation, progress, argument);
  if (made == NULL) return NULL;
  void* const unused = SOFTWARE(keys, dup, DUP)(made, OSSL_KEYMGMT_SELECT_ALL);
  SOFTWARE(keys, free, FREE)(made);
  return adopted(keys, unused);
}

#define DEFINE_KEYS(keys)                                                                   \
  static void* keys##_new(void* provider) {                                                 \
    return adopted(&keys, SOFTWARE(&keys, new, NEW)(provider));                             \
  }                                                                                         \
  static void* keys##_generate(void* generation, OSSL_CALLBACK* progress, void* argument) { \
    return generate(&keys, generation, progress, argument);                                 \
  }                                                                                         \
  pynq_ecc_table keys = {.functions = {                                                     \
                             PYNQ_ECC_THEIR_KEY_FUNCTIONS,                                  \
                             PYNQ_ECC_THEIRS(KEYMGMT_VALIDATE),                             \
                             PYNQ_ECC_THEIRS(KEYMGMT_GEN_INIT),                             \
                             PYNQ_ECC_THEIRS(KEYMGMT_GEN_SET_PARAMS),                       \
                             PYNQ_ECC_THEIRS(KEYMGMT_GEN_SETTABLE_PARAMS),                  \
                             PYNQ_ECC_THEIRS(KEYMGMT_GEN_CLEANUP),                          \
                             PYNQ_ECC_OURS(KEYMGMT_NEW, keys##_new),                        \
                             PYNQ_ECC_OURS(KEYMGMT_GEN, keys##_generate),                   \
                         }}

DEFINE_KEYS(pynq_ecc_rsa_keys);
DEFINE_KEYS(pynq_ecc_rsa_pss_keys);
