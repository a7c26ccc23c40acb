/* Usage: streams CIPHER MESSAGES MISUSE. Make the same seeded calls on the provider's cipher and on
 * OpenSSL's own, and fail at the first difference. MISUSE is the percentage of steps that get a
 * stray call before them. With none, each message is one piece, as a tunnel's or TLS 1.3's is. */
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES 2000
#define TAG_BYTES 16

typedef struct {
  EVP_CIPHER_CTX* context;
  unsigned char output[MOST_BYTES];
  int outcome, length;
} side;

static side ours, theirs;
static int misuse, message;

static void compare(const char* call) {
  if (ours.outcome == theirs.outcome && (ours.outcome <= 0 || ours.length == theirs.length) &&
      (ours.outcome <= 0 || memcmp(ours.output, theirs.output, MOST_BYTES) == 0)) {
    return;
  }
  fprintf(stderr, "message %d differs at %s\n", message, call);
  exit(1);
}

/* Run a call on both sides, each as `it`. The output starts as a copy of `input`. */
#define BOTH(input, count, call)                                            \
  do {                                                                      \
    for (side* it = &ours; it != NULL; it = it == &ours ? &theirs : NULL) { \
      memset(it->output, 0, MOST_BYTES);                                    \
      memcpy(it->output, input, count);                                     \
      it->length = 0;                                                       \
      it->outcome = (call);                                                 \
    }                                                                       \
    compare(#call);                                                         \
  } while (0)

static int below(int limit) {
  return (int)(random() % limit);
}

static void draw(unsigned char* bytes, int count) {
  for (int i = 0; i < count; i++) bytes[i] = (unsigned char)random();
}

static void update(const unsigned char* text, int count) {
  const bool in_place = below(2);
  BOTH(text, count,
       EVP_CipherUpdate(it->context, it->output, &it->length, in_place ? it->output : text, count));
}

static void associate(const unsigned char* data, int count) {
  BOTH("", 0, EVP_CipherUpdate(it->context, NULL, &it->length, data, count));
}

static void finish(void) {
  BOTH("", 0, EVP_CipherFinal_ex(it->context, it->output, &it->length));
}

static void set_tag(const unsigned char* tag, int count) {
  BOTH(tag, count, EVP_CIPHER_CTX_ctrl(it->context, EVP_CTRL_AEAD_SET_TAG, count, it->output));
}

static void get_tag(int count) {
  BOTH("", 0, EVP_CIPHER_CTX_ctrl(it->context, EVP_CTRL_AEAD_GET_TAG, count, it->output));
}

static int go_on_with_a_copy(side* it) {
  EVP_CIPHER_CTX* const copy = EVP_CIPHER_CTX_new();
  const int copied = EVP_CIPHER_CTX_copy(copy, it->context);
  EVP_CIPHER_CTX_free(copied ? it->context : copy);
  if (copied) it->context = copy;
  return copied;
}

static void perhaps_stray(void) {
  if (below(100) >= misuse) return;
  unsigned char bytes[MOST_BYTES];
  const int count = below(2) ? below(100) : below(MOST_BYTES);
  draw(bytes, sizeof bytes);
  switch (below(11)) {
    case 0:
    case 1:
      return update(bytes, count);
    case 2:
      return associate(bytes, count);
    case 3:
      return finish();
    case 4:
      return set_tag(bytes, 1 + below(TAG_BYTES));
    case 5:
      BOTH("", 0, go_on_with_a_copy(it));
      return;
    case 6:
      BOTH("", 0, EVP_CipherInit_ex(it->context, NULL, NULL, count % 2 ? bytes : NULL, NULL, -1));
      return;
    case 7:
      BOTH("", 0, EVP_Cipher(it->context, it->output, bytes, (unsigned)count));
      return;
    case 8:
      BOTH("", 0, EVP_CIPHER_CTX_set_padding(it->context, 0));
      return;
    case 9:
      BOTH("", 0, EVP_CIPHER_CTX_get_updated_iv(it->context, it->output, 12));
      return;
    default:
      BOTH("", 0, EVP_CIPHER_CTX_ctrl(it->context, EVP_CTRL_AEAD_SET_IVLEN, 12, NULL));
  }
}

static void begin(const unsigned char* key, const unsigned char* nonce, int seals) {
  BOTH("", 0, EVP_CipherInit_ex(it->context, NULL, NULL, key, nonce, seals));
  /* Or a stray end would compare with whichever tag was last left in the context. */
  if (!seals && misuse > 0) set_tag(nonce, 12);
  perhaps_stray();
}

/* Seal a message, and open it with the tag given early, late or wrong. */
static void exchange(void) {
  unsigned char key[32], nonce[12], data[40], text[MOST_BYTES], tag[TAG_BYTES];
  const int data_bytes = below(sizeof data), text_bytes = MOST_BYTES / 2 + below(MOST_BYTES / 2);
  const int tag_bytes = below(4) ? TAG_BYTES : 1 + below(TAG_BYTES), timing = message % 4;
  draw(key, sizeof key), draw(nonce, sizeof nonce), draw(data, sizeof data), draw(text, text_bytes);

  begin(message % 3 == 0 ? key : NULL, nonce, 1);
  associate(data, data_bytes), perhaps_stray();
  update(text, text_bytes);
  memcpy(text, theirs.output, (size_t)text_bytes);
  perhaps_stray(), finish();
  if (theirs.outcome > 0) perhaps_stray(), get_tag(tag_bytes);
  memcpy(tag, theirs.output, TAG_BYTES);
  tag[tag_bytes - 1] ^= timing == 3;

  begin(NULL, nonce, 0);
  if (timing == 0) set_tag(tag, tag_bytes);
  associate(data, data_bytes), perhaps_stray();
  update(text, text_bytes), perhaps_stray();
  if (timing != 0) set_tag(tag, tag_bytes);
  perhaps_stray(), finish();
  if (misuse == 0 && (ours.outcome > 0) != (timing != 3)) exit(1);
  perhaps_stray();
}

static void prepare(side* it, OSSL_LIB_CTX* library, const char* name, const char* provider) {
  EVP_CIPHER* const cipher = EVP_CIPHER_fetch(library, name, NULL);
  if (strcmp(OSSL_PROVIDER_get0_name(EVP_CIPHER_get0_provider(cipher)), provider) != 0) exit(2);
  it->context = EVP_CIPHER_CTX_new();
  EVP_CipherInit_ex(it->context, cipher, NULL, NULL, NULL, 1);
  EVP_CIPHER_free(cipher);
}

int main(int count, char** arguments) {
  if (count != 4) return 2;
  OSSL_LIB_CTX* const plain = OSSL_LIB_CTX_new();
  prepare(&ours, NULL, arguments[1], "pynq_ecc");
  prepare(&theirs, plain, arguments[1], "default");
  misuse = atoi(arguments[3]);
  for (message = 0; message < atoi(arguments[2]); message++) exchange();
  EVP_CIPHER_CTX_free(ours.context);
  EVP_CIPHER_CTX_free(theirs.context);
  OSSL_LIB_CTX_free(plain);
  return 0;
}
