/* X25519. Its keys have no method, so generation and the exchange are wrapped instead. */
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <stdlib.h>
#include <string.h>

#include "convert.h"
#include "generation.h"
#include "start.h"

#define KEY_BYTES 32
#define BASE_POINT 9
#define NEW_CALL {.operation = PYNQ_ECC_OP_X25519, .curve = PYNQ_ECC_CURVE_CURVE25519}

#define KEYS(name, id) PYNQ_ECC_SOFTWARE(&pynq_ecc_x25519_keys, keymgmt_##name, KEYMGMT_##id)
#define EXCHANGE(name, id) \
  PYNQ_ECC_SOFTWARE(&pynq_ecc_x25519_exchange, keyexch_##name, KEYEXCH_##id)

static bool read_part(pynq_ecc_number* number, void* key, const char* part) {
  OSSL_PARAM params[] = {OSSL_PARAM_octet_string(part, number, KEY_BYTES), OSSL_PARAM_END};
  params[0].return_size = 0;
  return key != NULL && KEYS(get_params, GET_PARAMS)(key, params) &&
         params[0].return_size == KEY_BYTES;
}

/* Without a public key, the default provider computes it. */
static bool import(void* key, pynq_ecc_call* call, bool with_public_key) {
  PYNQ_ECC_MARK_PUBLIC(*call);
  const OSSL_PARAM params[] = {
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, &call->x, KEY_BYTES),
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PRIV_KEY, &call->in.scalar, KEY_BYTES),
      OSSL_PARAM_END,
  };
  return KEYS(import, IMPORT)(key, OSSL_KEYMGMT_SELECT_KEYPAIR, params + !with_public_key);
}

static bool fill(void* key) {
  pynq_ecc_context* const context = pynq_ecc_provider();
  PYNQ_ECC_WIPED_CALL call = NEW_CALL;
  if (!pynq_ecc_draw_bytes(&call.in.scalar, KEY_BYTES)) return false;
  PYNQ_ECC_MARK_SECRET(call.in.scalar);
  /* OpenSSL stores its keys clamped, as RFC 7748 has it. */
  call.in.scalar.word[0] &= ~UINT32_C(7);
  call.in.scalar.word[7] = (call.in.scalar.word[7] & 0x7fffffff) | 0x40000000;
  call.in.x.word[0] = BASE_POINT;

  pynq_ecc_decision decision = pynq_ecc_offload(context, &call);
  if (decision == PYNQ_ECC_BAD_INPUT) decision = pynq_ecc_dispute_refusal(context, &call);
  if (pynq_ecc_is_denied(decision)) return false;
  if (decision == PYNQ_ECC_USE_RESULT) return import(key, &call, true);
  pynq_ecc_count_software(context, 1, pynq_ecc_is_enabled(context));
  if (!import(key, &call, false)) return false;
  pynq_ecc_number public_key = {0};
  if (decision == PYNQ_ECC_COMPARE && !(read_part(&public_key, key, OSSL_PKEY_PARAM_PUB_KEY) &&
                                        pynq_ecc_is_same(&public_key, &call.x))) {
    pynq_ecc_report_difference(context, &call);
  }
  return true;
}

static void* begin_generation(void* provider, int selection, const OSSL_PARAM params[]) {
  static const pynq_ecc_key_kind kind = {&pynq_ecc_x25519_keys, NULL, fill};
  return pynq_ecc_begin_generation(&kind, provider, selection, params);
}

static const OSSL_PARAM* generation_params(void* generation, void* provider) {
  (void)generation;
  return KEYS(gen_settable_params, GEN_SETTABLE_PARAMS)(NULL, provider);
}

pynq_ecc_table pynq_ecc_x25519_keys = {
    .functions = {
        PYNQ_ECC_THEIR_KEY_FUNCTIONS,
        PYNQ_ECC_THEIRS(KEYMGMT_NEW),
        PYNQ_ECC_THEIRS(KEYMGMT_DUP),
        PYNQ_ECC_THEIRS(KEYMGMT_VALIDATE),
        PYNQ_ECC_OURS(KEYMGMT_GEN_INIT, begin_generation),
        PYNQ_ECC_OURS(KEYMGMT_GEN_SET_PARAMS, pynq_ecc_set_generation_params),
        PYNQ_ECC_OURS(KEYMGMT_GEN_SETTABLE_PARAMS, generation_params),
        PYNQ_ECC_OURS(KEYMGMT_GEN, pynq_ecc_generate),
        PYNQ_ECC_OURS(KEYMGMT_GEN_CLEANUP, pynq_ecc_end_generation),
    }};

/* The default provider's exchange holds a reference to each of the keys. */
typedef struct {
  void *software, *own_key, *peer_key;
} exchange;

static void* wrap(exchange parts) {
  exchange* const self = parts.software != NULL ? malloc(sizeof *self) : NULL;
  if (self != NULL) {
    *self = parts;
  } else if (parts.software != NULL) {
    EXCHANGE(freectx, FREECTX)(parts.software);
  }
  return self;
}

static void* new_exchange(void* provider) {
  return wrap((exchange){.software = EXCHANGE(newctx, NEWCTX)(provider)});
}

static void* duplicate_exchange(void* context) {
  const exchange* const self = context;
  return wrap((exchange){EXCHANGE(dupctx, DUPCTX)(self->software), self->own_key, self->peer_key});
}

static void free_exchange(void* context) {
  exchange* const self = context;
  EXCHANGE(freectx, FREECTX)(self->software);
  free(self);
}

static int set_own_key(void* context, void* key, const OSSL_PARAM params[]) {
  exchange* const self = context;
  const int accepted = EXCHANGE(init, INIT)(self->software, key, params);
  if (accepted) self->own_key = key;
  return accepted;
}

static int set_peer_key(void* context, void* key) {
  exchange* const self = context;
  const int accepted = EXCHANGE(set_peer, SET_PEER)(self->software, key);
  if (accepted) self->peer_key = key;
  return accepted;
}

static int derive(void* context_of_exchange, unsigned char* secret, size_t* length, size_t room) {
  const exchange* const self = context_of_exchange;
  OSSL_FUNC_keyexch_derive_fn* const in_software = EXCHANGE(derive, DERIVE);
  PYNQ_ECC_WIPED_CALL call = NEW_CALL;
  if (secret == NULL || room < KEY_BYTES ||
      !read_part(&call.in.scalar, self->own_key, OSSL_PKEY_PARAM_PRIV_KEY) ||
      !read_part(&call.in.x, self->peer_key, OSSL_PKEY_PARAM_PUB_KEY)) {
    return in_software(self->software, secret, length, room); /* the length, or an error */
  }
  PYNQ_ECC_MARK_SECRET(call.in.scalar);
  pynq_ecc_context* const context = pynq_ecc_provider();
  const pynq_ecc_decision decision = pynq_ecc_offload(context, &call);
  if (pynq_ecc_is_denied(decision)) return 0;
  if (decision == PYNQ_ECC_USE_RESULT) {
    PYNQ_ECC_MARK_PUBLIC(call.x);
    memcpy(secret, &call.x, *length = KEY_BYTES);
    return 1;
  }
  const int derived = in_software(self->software, secret, length, room);
  if (decision == PYNQ_ECC_BAD_INPUT) {
    if (!derived) return 0; /* the peer's point is of low order */
    if (pynq_ecc_is_denied(pynq_ecc_dispute_refusal(context, &call))) {
      explicit_bzero(secret, KEY_BYTES);
      return 0;
    }
  }
  pynq_ecc_count_software(context, 1, pynq_ecc_is_enabled(context));
  if (decision == PYNQ_ECC_COMPARE &&
      (!derived || pynq_ecc_reveal((uint32_t)CRYPTO_memcmp(secret, &call.x, KEY_BYTES)))) {
    pynq_ecc_report_difference(context, &call);
  }
  return derived;
}

pynq_ecc_table pynq_ecc_x25519_exchange = {.functions = {
                                               PYNQ_ECC_OURS(KEYEXCH_NEWCTX, new_exchange),
                                               PYNQ_ECC_OURS(KEYEXCH_DUPCTX, duplicate_exchange),
                                               PYNQ_ECC_OURS(KEYEXCH_FREECTX, free_exchange),
                                               PYNQ_ECC_OURS(KEYEXCH_INIT, set_own_key),
                                               PYNQ_ECC_OURS(KEYEXCH_SET_PEER, set_peer_key),
                                               PYNQ_ECC_OURS(KEYEXCH_DERIVE, derive),
                                           }};
