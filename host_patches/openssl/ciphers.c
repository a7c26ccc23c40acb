/* AES-GCM and ChaCha20-Poly1305: the default provider's, with a message of ours in front. */
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <string.h>

#include "message.h"
#include "start.h"

static void free_message(void* context) {
  pynq_ecc_message* const self = context;
  if (self == NULL) return;
  if (self->software != NULL) PYNQ_ECC_CIPHER(self, freectx, FREECTX)(self->software);
  OPENSSL_clear_free(self->text, self->text_room);
  OPENSSL_clear_free(self, sizeof *self);
}

static void* new_message(const pynq_ecc_table* table, unsigned cipher, void* provider) {
  pynq_ecc_message* const self = OPENSSL_zalloc(sizeof *self);
  if (self == NULL) return NULL;
  self->table = table;
  self->cipher = cipher;
  self->software = PYNQ_ECC_CIPHER(self, newctx, NEWCTX)(provider);
  if (self->software != NULL) return self;
  free_message(self);
  return NULL;
}

static void* duplicate(void* context) {
  const pynq_ecc_message* const original = context;
  pynq_ecc_message* const self = OPENSSL_memdup(original, sizeof *self);
  if (self == NULL) return NULL;
  self->software = PYNQ_ECC_CIPHER(self, dupctx, DUPCTX)(original->software);
  self->text = OPENSSL_memdup(original->text, original->text_room);
  if (self->software != NULL && (self->text == NULL) == (original->text == NULL)) return self;
  free_message(self);
  return NULL;
}

static bool is_named(const OSSL_PARAM* param, const char* name) {
  return strcmp(param->key, name) == 0;
}

static bool is_a_length(const OSSL_PARAM* param) {
  return is_named(param, OSSL_CIPHER_PARAM_IVLEN) || is_named(param, OSSL_CIPHER_PARAM_KEYLEN);
}

/* Tell whether software has a parameter right, however far it is behind. */
static bool is_settled(const OSSL_PARAM* param) {
  return is_a_length(param) || is_named(param, OSSL_CIPHER_PARAM_IV) ||
         is_named(param, OSSL_CIPHER_PARAM_UPDATED_IV);
}

static bool is_a_tag(const OSSL_PARAM* param) {
  return is_named(param, OSSL_CIPHER_PARAM_AEAD_TAG) &&
         param->data_type == OSSL_PARAM_OCTET_STRING && param->data != NULL &&
         param->data_size > 0 && param->data_size <= PYNQ_ECC_CIPHER_TAG_BYTES;
}

static bool is_only_a_tag(const OSSL_PARAM params[]) {
  return params != NULL && params[0].key != NULL && params[1].key == NULL && is_a_tag(params);
}

static bool is_empty(const OSSL_PARAM params[]) {
  return params == NULL || params->key == NULL;
}

static int set_params(void* context, const OSSL_PARAM params[]) {
  pynq_ecc_message* const self = context;
  if (is_empty(params)) return 1;
  const bool is_only_padding = params[1].key == NULL && is_named(params, OSSL_CIPHER_PARAM_PADDING);
  if (!is_only_padding && !(self->opens && is_only_a_tag(params))) {
    pynq_ecc_catch_up(self);
    self->is_checked = false;
  }
  for (const OSSL_PARAM* param = params; param->key != NULL; param++) {
    if (is_a_length(param) || is_named(param, OSSL_CIPHER_PARAM_AEAD_TAG) ||
        is_named(param, OSSL_CIPHER_PARAM_PADDING)) {
      continue;
    }
    self->is_special = true;
    /* TLS 1.2 sets this for each record, and never finishes one. */
    if (is_named(param, OSSL_CIPHER_PARAM_AEAD_TLS1_AAD))
      pynq_ecc_count_software_packet(pynq_ecc_engine());
  }
  const int accepted =
      PYNQ_ECC_CIPHER(self, set_ctx_params, SET_CTX_PARAMS)(self->software, params);
  const OSSL_PARAM* const tag = OSSL_PARAM_locate_const(params, OSSL_CIPHER_PARAM_AEAD_TAG);
  if (tag != NULL) {
    self->given_tag_bytes = accepted && is_a_tag(tag) ? tag->data_size : 0;
    if (self->given_tag_bytes > 0) memcpy(self->given_tag, tag->data, tag->data_size);
  }
  return accepted;
}

static int get_params(void* context, OSSL_PARAM params[]) {
  pynq_ecc_message* const self = context;
  if (self->stage == PYNQ_ECC_FINISHED && !self->opens && is_only_a_tag(params)) {
    return OSSL_PARAM_set_octet_string(params, self->engines_tag, params->data_size);
  }
  for (const OSSL_PARAM* param = params; !is_empty(param); param++) {
    if (!is_settled(param) && !pynq_ecc_catch_up(self)) return 0;
  }
  return PYNQ_ECC_CIPHER(self, get_ctx_params, GET_CTX_PARAMS)(self->software, params);
}

static int begin(pynq_ecc_message* self, bool opens, const unsigned char* key, size_t key_bytes,
                 const unsigned char* nonce, size_t nonce_bytes, const OSSL_PARAM params[]) {
  if (nonce == NULL) pynq_ecc_catch_up(self); /* only a nonce ends the last message */
  OSSL_FUNC_cipher_encrypt_init_fn* const begin_software =
      opens ? PYNQ_ECC_CIPHER(self, decrypt_init, DECRYPT_INIT)
            : PYNQ_ECC_CIPHER(self, encrypt_init, ENCRYPT_INIT);
  if (key != NULL) self->has_key = false;
  if (nonce != NULL) self->stage = PYNQ_ECC_BROKEN;
  self->is_checked = false;
  if (!begin_software(self->software, key, key_bytes, nonce, nonce_bytes, NULL)) return 0;
  if (key != NULL && key_bytes <= sizeof self->key) {
    memcpy(self->key, key, key_bytes);
    self->has_key = true;
  }
  if (!opens) self->given_tag_bytes = 0; /* sealing replaces software's */
  self->opens = opens;
  if (nonce != NULL) {
    const bool suits = self->has_key && !self->is_special && nonce_bytes == sizeof self->nonce;
    if (suits) memcpy(self->nonce, nonce, nonce_bytes);
    self->stage = suits ? PYNQ_ECC_GATHERING : PYNQ_ECC_IN_SOFTWARE;
    self->associated_bytes = 0;
  }
  return set_params(self, params);
}

static int begin_sealing(void* self, const unsigned char* key, size_t key_bytes,
                         const unsigned char* nonce, size_t nonce_bytes,
                         const OSSL_PARAM params[]) {
  return begin(self, false, key, key_bytes, nonce, nonce_bytes, params);
}

static int begin_opening(void* self, const unsigned char* key, size_t key_bytes,
                         const unsigned char* nonce, size_t nonce_bytes,
                         const OSSL_PARAM params[]) {
  return begin(self, true, key, key_bytes, nonce, nonce_bytes, params);
}

/* EVP_Cipher(), whose meaning differs between the ciphers. */
static int run_raw(void* context, unsigned char* output, size_t* written, size_t room,
                   const unsigned char* input, size_t count) {
  pynq_ecc_message* const self = context;
  self->is_checked = false;
  return pynq_ecc_catch_up(self) &&
         PYNQ_ECC_CIPHER(self, cipher, CIPHER)(self->software, output, written, room, input, count);
}

#define DEFINE_CIPHER(name, code)                                                            \
  static void* name##_new(void* provider) {                                                  \
    return new_message(&name, code, provider);                                               \
  }                                                                                          \
  static const OSSL_PARAM* name##_gettable(void* self, void* provider) {                     \
    (void)self;                                                                              \
    return PYNQ_ECC_SOFTWARE(&name, cipher_gettable_ctx_params, CIPHER_GETTABLE_CTX_PARAMS)( \
        NULL, provider);                                                                     \
  }                                                                                          \
  static const OSSL_PARAM* name##_settable(void* self, void* provider) {                     \
    (void)self;                                                                              \
    return PYNQ_ECC_SOFTWARE(&name, cipher_settable_ctx_params, CIPHER_SETTABLE_CTX_PARAMS)( \
        NULL, provider);                                                                     \
  }                                                                                          \
  pynq_ecc_table name = {.functions = {                                                      \
                             PYNQ_ECC_THEIRS(CIPHER_GET_PARAMS),                             \
                             PYNQ_ECC_THEIRS(CIPHER_GETTABLE_PARAMS),                        \
                             PYNQ_ECC_OURS(CIPHER_NEWCTX, name##_new),                       \
                             PYNQ_ECC_OURS(CIPHER_DUPCTX, duplicate),                        \
                             PYNQ_ECC_OURS(CIPHER_FREECTX, free_message),                    \
                             PYNQ_ECC_OURS(CIPHER_ENCRYPT_INIT, begin_sealing),              \
                             PYNQ_ECC_OURS(CIPHER_DECRYPT_INIT, begin_opening),              \
                             PYNQ_ECC_OURS(CIPHER_UPDATE, pynq_ecc_update_message),          \
                             PYNQ_ECC_OURS(CIPHER_FINAL, pynq_ecc_finish_message),           \
                             PYNQ_ECC_OURS(CIPHER_CIPHER, run_raw),                          \
                             PYNQ_ECC_OURS(CIPHER_GET_CTX_PARAMS, get_params),               \
                             PYNQ_ECC_OURS(CIPHER_SET_CTX_PARAMS, set_params),               \
                             PYNQ_ECC_OURS(CIPHER_GETTABLE_CTX_PARAMS, name##_gettable),     \
                             PYNQ_ECC_OURS(CIPHER_SETTABLE_CTX_PARAMS, name##_settable),     \
                         }}

DEFINE_CIPHER(pynq_ecc_aes_128_gcm, PYNQ_ECC_CIPHER_AES_128_GCM);
DEFINE_CIPHER(pynq_ecc_aes_192_gcm, PYNQ_ECC_CIPHER_AES_192_GCM);
DEFINE_CIPHER(pynq_ecc_aes_256_gcm, PYNQ_ECC_CIPHER_AES_256_GCM);
DEFINE_CIPHER(pynq_ecc_chacha20_poly1305, PYNQ_ECC_CIPHER_CHACHA20_POLY1305);
