#include "message.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <string.h>

#include "start.h"

static bool feed(pynq_ecc_message* self, uint8_t* output, const uint8_t* input, size_t count) {
  size_t written;
  return PYNQ_ECC_CIPHER(self, update, UPDATE)(self->software, output, &written, count, input,
                                               count);
}

bool pynq_ecc_catch_up(pynq_ecc_message* self) {
  const pynq_ecc_stage stage = self->stage;
  if (stage == PYNQ_ECC_IN_SOFTWARE || stage == PYNQ_ECC_BROKEN) return stage != PYNQ_ECC_BROKEN;
  size_t written;
  const bool fed =
      feed(self, NULL, self->associated, self->associated_bytes) &&
      (stage == PYNQ_ECC_GATHERING || feed(self, self->text, self->text, self->text_bytes));
  /* The verdict has been given, and the caller may have set the next tag since. */
  if (stage == PYNQ_ECC_FINISHED)
    PYNQ_ECC_CIPHER(self, final, FINAL)(self->software, self->text, &written, 0);
  self->stage = fed ? PYNQ_ECC_IN_SOFTWARE : PYNQ_ECC_BROKEN;
  return fed;
}

static bool is_same(const void* a, const void* b, size_t count) {
  return CRYPTO_memcmp(a, b, count) == 0;
}

static bool keep_copy(pynq_ecc_message* self, const uint8_t* input, size_t count) {
  if (count > self->text_room) {
    OPENSSL_clear_free(self->text, self->text_room);
    self->text = OPENSSL_malloc(count);
    self->text_room = self->text != NULL ? count : 0;
  }
  if (self->text != NULL) memcpy(self->text, input, self->text_bytes = count);
  return self->text != NULL;
}

/* The engine opens only with the tag, which a caller may give after the text. But these ciphers
 * are their own inverses: sealing the ciphertext gives the plaintext, and sealing that gives the
 * tag to expect. A fault in one pass makes that tag wrong. */
static pynq_ecc_decision offload(pynq_ecc_message* self, uint8_t* output) {
  pynq_ecc_packet packet = {.cipher = self->cipher,
                            .key = self->key,
                            .nonce = self->nonce,
                            .associated = self->associated,
                            .associated_bytes = self->associated_bytes,
                            .input = self->text,
                            .text_bytes = self->text_bytes,
                            .output = output,
                            .tag = self->engines_tag};
  pynq_ecc_decision decision = pynq_ecc_offload_packet(pynq_ecc_engine(), &packet);
  if (!self->opens || !pynq_ecc_has_answered(decision)) return decision;
  packet.input = output;
  packet.output = OPENSSL_malloc(self->text_bytes);
  if (packet.output == NULL) return PYNQ_ECC_USE_SOFTWARE;
  decision = pynq_ecc_offload_packet(pynq_ecc_engine(), &packet);
  OPENSSL_free(packet.output);
  return decision;
}

/* The copy is the input from here on, as the output may have replaced the caller's. */
static bool do_first_piece(pynq_ecc_message* self, uint8_t* output) {
  const size_t count = self->text_bytes;
  const pynq_ecc_decision decision = offload(self, output);
  self->stage = pynq_ecc_is_denied(decision) ? PYNQ_ECC_BROKEN : PYNQ_ECC_ANSWERED;
  if (decision == PYNQ_ECC_USE_RESULT) return true;
  if (!pynq_ecc_catch_up(self)) {
    OPENSSL_cleanse(output, count);
    return false;
  }
  if (decision == PYNQ_ECC_COMPARE) {
    self->is_checked = is_same(output, self->text, count);
    if (!self->is_checked) pynq_ecc_report_packet_difference(pynq_ecc_engine());
  }
  memcpy(output, self->text, count);
  return true;
}

/* On a Cortex-A9, software does a shorter text in less time than the engine's one or two passes. */
static bool is_for_the_engine(const pynq_ecc_message* self, size_t count) {
  const size_t to_open = self->cipher == PYNQ_ECC_CIPHER_CHACHA20_POLY1305 ? 768 : 256;
  return count >= (self->opens ? to_open : 64) && count <= PYNQ_ECC_CIPHER_MOST_TEXT_BYTES;
}

int pynq_ecc_update_message(void* context, unsigned char* output, size_t* written, size_t room,
                            const unsigned char* input, size_t count) {
  pynq_ecc_message* const self = context;
  if (self->stage == PYNQ_ECC_GATHERING && input != NULL && room >= count) {
    *written = count;
    if (output == NULL && count <= sizeof self->associated - self->associated_bytes) {
      memcpy(self->associated + self->associated_bytes, input, count);
      self->associated_bytes += count;
      return 1;
    }
    if (output != NULL && is_for_the_engine(self, count) && keep_copy(self, input, count)) {
      return do_first_piece(self, output);
    }
  }
  self->is_checked = false;
  return pynq_ecc_catch_up(self) &&
         PYNQ_ECC_CIPHER(self, update, UPDATE)(self->software, output, written, room, input, count);
}

static bool has_the_given_tag(const pynq_ecc_message* self) {
  return self->given_tag_bytes > 0 &&
         is_same(self->given_tag, self->engines_tag, self->given_tag_bytes);
}

static bool agrees_on_the_tag(const pynq_ecc_message* self, bool software_succeeded) {
  if (self->opens)
    return self->given_tag_bytes == 0 || has_the_given_tag(self) == software_succeeded;
  uint8_t tag[sizeof self->engines_tag];
  OSSL_PARAM params[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, tag, sizeof tag),
                         OSSL_PARAM_END};
  return PYNQ_ECC_CIPHER(self, get_ctx_params, GET_CTX_PARAMS)(self->software, params) &&
         is_same(tag, self->engines_tag, sizeof tag);
}

int pynq_ecc_finish_message(void* context, unsigned char* output, size_t* written, size_t room) {
  pynq_ecc_message* const self = context;
  const bool is_answered = self->stage == PYNQ_ECC_ANSWERED;
  if (is_answered && (!self->opens || has_the_given_tag(self))) {
    self->stage = PYNQ_ECC_FINISHED;
    *written = 0;
    return 1;
  }
  if (!pynq_ecc_catch_up(self)) return 0;
  const int finished = PYNQ_ECC_CIPHER(self, final, FINAL)(self->software, output, written, room);
  pynq_ecc_count_software_packet(pynq_ecc_engine());
  if (self->is_checked && !agrees_on_the_tag(self, finished)) {
    pynq_ecc_report_packet_difference(pynq_ecc_engine());
  }
  self->is_checked = false;
  if (!is_answered || !finished || self->given_tag_bytes == 0) return finished;
  /* The engine is at fault, so the text that the caller has may be wrong. */
  pynq_ecc_dispute_tag(pynq_ecc_engine());
  return 0;
}
