#include "generation.h"

#include <openssl/params.h>
#include <stdlib.h>

#include "start.h"

/* From OpenSSL 3.2 on, this parameter asks for the key that HPKE derives from a seed. */
#define SEED_PARAMETER "dhkem-ikm"

/* Two generations of the default provider's, which are told the same things. */
typedef struct {
  const pynq_ecc_key_kind* kind;
  void* as_asked;
  void* blank; /* NULL if no pair is asked for */
  bool is_seeded;
} generation;

#define SOFTWARE(self, name, id) PYNQ_ECC_SOFTWARE((self)->kind->keys, keymgmt_##name, KEYMGMT_##id)

void* pynq_ecc_begin_generation(const pynq_ecc_key_kind* kind, void* provider, int selection,
                                const OSSL_PARAM params[]) {
  generation* const self = calloc(1, sizeof *self);
  if (self == NULL) return NULL;
  self->kind = kind;
  OSSL_FUNC_keymgmt_gen_init_fn* const begin = SOFTWARE(self, gen_init, GEN_INIT);
  const bool wants_pair = (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0;
  self->as_asked = begin(provider, selection, NULL);
  if (wants_pair) self->blank = begin(provider, OSSL_KEYMGMT_SELECT_ALL_PARAMETERS, NULL);
  if (self->as_asked != NULL && (self->blank != NULL) == wants_pair &&
      pynq_ecc_set_generation_params(self, params)) {
    return self;
  }
  pynq_ecc_end_generation(self);
  return NULL;
}

int pynq_ecc_set_generation_template(void* context, void* key) {
  const generation* const self = context;
  OSSL_FUNC_keymgmt_gen_set_template_fn* const set =
      SOFTWARE(self, gen_set_template, GEN_SET_TEMPLATE);
  return set(self->as_asked, key) && (self->blank == NULL || set(self->blank, key));
}

int pynq_ecc_set_generation_params(void* context, const OSSL_PARAM params[]) {
  generation* const self = context;
  OSSL_FUNC_keymgmt_gen_set_params_fn* const set = SOFTWARE(self, gen_set_params, GEN_SET_PARAMS);
  self->is_seeded |= OSSL_PARAM_locate_const(params, SEED_PARAMETER) != NULL;
  return set(self->as_asked, params) && (self->blank == NULL || set(self->blank, params));
}

void* pynq_ecc_generate(void* context, OSSL_CALLBACK* progress, void* argument) {
  const generation* const self = context;
  const bool is_ours_to_fill = self->blank != NULL && !self->is_seeded;
  void* const key =
      SOFTWARE(self, gen, GEN)(is_ours_to_fill ? self->blank : self->as_asked, progress, argument);
  if (key == NULL) return NULL;
  if (self->kind->adopt != NULL) self->kind->adopt(key);
  if (self->blank != NULL && self->is_seeded)
    pynq_ecc_count_software(pynq_ecc_provider(), 1, false);
  if (!is_ours_to_fill || self->kind->fill(key)) return key;
  SOFTWARE(self, free, FREE)(key);
  return NULL;
}

void pynq_ecc_end_generation(void* context) {
  generation* const self = context;
  if (self == NULL) return;
  if (self->as_asked != NULL) SOFTWARE(self, gen_cleanup, GEN_CLEANUP)(self->as_asked);
  if (self->blank != NULL) SOFTWARE(self, gen_cleanup, GEN_CLEANUP)(self->blank);
  free(self);
}
