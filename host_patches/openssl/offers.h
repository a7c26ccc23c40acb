/* The algorithms that the provider offers: OpenSSL's default ones, with some functions replaced. */
#ifndef PYNQ_ECC_OFFERS_H
#define PYNQ_ECC_OFFERS_H

#include <openssl/core_dispatch.h>
#include <openssl/provider.h>

#define PYNQ_ECC_MOST_FUNCTIONS 32

typedef struct {
  /* All that is offered, so that a later OpenSSL's functions are never given a context of ours.
   * An entry without a function stands for the default provider's. One that it lacks is dropped. */
  OSSL_DISPATCH functions[PYNQ_ECC_MOST_FUNCTIONS];
  const OSSL_DISPATCH* software; /* the default provider's, from pynq_ecc_borrow() */
} pynq_ecc_table;

#define PYNQ_ECC_OURS(id, function) {OSSL_FUNC_##id, (void (*)(void))(function)}
#define PYNQ_ECC_THEIRS(id) {OSSL_FUNC_##id, NULL}

/* Keys are the default provider's own objects, so its functions on them serve as they are. */
#define PYNQ_ECC_THEIR_KEY_FUNCTIONS                                                           \
  PYNQ_ECC_THEIRS(KEYMGMT_FREE), PYNQ_ECC_THEIRS(KEYMGMT_HAS), PYNQ_ECC_THEIRS(KEYMGMT_MATCH), \
      PYNQ_ECC_THEIRS(KEYMGMT_QUERY_OPERATION_NAME), PYNQ_ECC_THEIRS(KEYMGMT_GET_PARAMS),      \
      PYNQ_ECC_THEIRS(KEYMGMT_GETTABLE_PARAMS), PYNQ_ECC_THEIRS(KEYMGMT_SET_PARAMS),           \
      PYNQ_ECC_THEIRS(KEYMGMT_SETTABLE_PARAMS), PYNQ_ECC_THEIRS(KEYMGMT_IMPORT),               \
      PYNQ_ECC_THEIRS(KEYMGMT_IMPORT_TYPES), PYNQ_ECC_THEIRS(KEYMGMT_EXPORT),                  \
      PYNQ_ECC_THEIRS(KEYMGMT_EXPORT_TYPES)

/* The default provider's function, by its two names: (&table, keymgmt_new, KEYMGMT_NEW). */
#define PYNQ_ECC_SOFTWARE(table, name, id) \
  OSSL_FUNC_##name(pynq_ecc_entry((table)->software, OSSL_FUNC_##id))

/* Return a function's entry, or else the one that ends the list, whose function is NULL. */
static inline const OSSL_DISPATCH* pynq_ecc_entry(const OSSL_DISPATCH* functions, int id) {
  while (functions->function_id != 0 && functions->function_id != id) functions++;
  return functions;
}

extern pynq_ecc_table pynq_ecc_ec_keys, pynq_ecc_x25519_keys, pynq_ecc_x25519_exchange;
extern pynq_ecc_table pynq_ecc_rsa_keys, pynq_ecc_rsa_pss_keys;
extern pynq_ecc_table pynq_ecc_aes_128_gcm, pynq_ecc_aes_192_gcm, pynq_ecc_aes_256_gcm;
extern pynq_ecc_table pynq_ecc_chacha20_poly1305;

/* Make the offers from the default provider's algorithms. Call it once. */
void pynq_ecc_borrow(const OSSL_PROVIDER* software);

const OSSL_ALGORITHM* pynq_ecc_offers(int operation);

#endif
