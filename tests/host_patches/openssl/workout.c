/* Use keys through the provider, and check each result against OpenSSL without it.
 *
 * Each argument is a step: a curve, `RSA` or `RSA-PSS` for a new key, `key=FILE` for an RSA key in
 * DER, `threads`, `fork`, `reload`, or `jail=FOLDER`. */
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/x509.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define NOBODY 65534

typedef struct {
  unsigned char bytes[1024];
  size_t length;
} blob;
#define EMPTY {.length = 1024}

static OSSL_LIB_CTX* plain; /* it reads no config */

static void fail(const char* condition, int line) {
  fprintf(stderr, "line %d: not %s\n", line, condition);
  ERR_print_errors_fp(stderr);
  exit(1);
}

static bool is_same(const blob* a, const blob* b) {
  return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

/* Through a copy, which must reach the core as its original does. */
static EVP_PKEY* generate(OSSL_LIB_CTX* library, const char* curve) {
  EVP_PKEY* const key = curve[0] == 'X' ? EVP_PKEY_Q_keygen(library, NULL, curve)
                                        : EVP_PKEY_Q_keygen(library, NULL, "EC", curve);
  MUST(key != NULL);
  EVP_PKEY* const copy = EVP_PKEY_dup(key);
  MUST(copy != NULL);
  EVP_PKEY_free(key);
  return copy;
}

/* By way of DER, as a key from a file comes. */
static EVP_PKEY* move(EVP_PKEY* key, OSSL_LIB_CTX* library) {
  unsigned char* der = NULL;
  const int length = i2d_PrivateKey(key, &der);
  MUST(length > 0);
  EVP_PKEY* const moved =
      d2i_AutoPrivateKey_ex(NULL, &(const unsigned char*){der}, length, library, NULL);
  MUST(moved != NULL);
  OPENSSL_free(der);
  return moved;
}

static blob derive(OSSL_LIB_CTX* library, EVP_PKEY* own, EVP_PKEY* peer) {
  EVP_PKEY_CTX* const context = EVP_PKEY_CTX_new_from_pkey(library, own, NULL);
  MUST(EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_derive_set_peer(context, peer) == 1);
  EVP_PKEY_CTX* const copy = EVP_PKEY_CTX_dup(context);
  EVP_PKEY_CTX_free(context);
  blob secret = EMPTY;
  MUST(EVP_PKEY_derive(copy, NULL, &secret.length) == 1);
  MUST(EVP_PKEY_derive(copy, secret.bytes, &secret.length) == 1);
  EVP_PKEY_CTX_free(copy);
  return secret;
}

static blob sign(OSSL_LIB_CTX* library, EVP_PKEY* key, const char* text, const OSSL_PARAM* params) {
  EVP_MD_CTX* const context = EVP_MD_CTX_new();
  blob signature = EMPTY;
  MUST(EVP_DigestSignInit_ex(context, NULL, "SHA384", library, NULL, key, params) == 1);
  MUST(EVP_DigestSign(context, signature.bytes, &signature.length, (const void*)text,
                      strlen(text)) == 1);
  EVP_MD_CTX_free(context);
  return signature;
}

static int verify(OSSL_LIB_CTX* library, EVP_PKEY* key, const char* text, const blob* signature,
                  const OSSL_PARAM* params) {
  EVP_MD_CTX* const context = EVP_MD_CTX_new();
  MUST(EVP_DigestVerifyInit_ex(context, NULL, "SHA384", library, NULL, key, params) == 1);
  const int verdict = EVP_DigestVerify(context, signature->bytes, signature->length,
                                       (const void*)text, strlen(text));
  EVP_MD_CTX_free(context);
  return verdict;
}

/* One signature and two verifications. */
static void use_signatures(OSSL_LIB_CTX* library, EVP_PKEY* key, EVP_PKEY* plain_key,
                           const OSSL_PARAM* params) {
  const blob ours = sign(library, key, "ours", params);
  MUST(verify(plain, plain_key, "ours", &ours, params) == 1);
  const blob theirs = sign(plain, plain_key, "theirs", params);
  MUST(verify(library, key, "theirs", &theirs, params) == 1);
  MUST(verify(library, key, "forged", &theirs, params) == 0);
}

/* 3 multiplications, and 5 more with ECDSA. */
static void use_curve(OSSL_LIB_CTX* library, const char* curve) {
  EVP_PKEY *const ours = generate(library, curve), *const theirs = generate(plain, curve);
  EVP_PKEY *const ours_there = move(ours, plain), *const theirs_here = move(theirs, library);
  EVP_PKEY_CTX* const check = EVP_PKEY_CTX_new_from_pkey(plain, ours_there, NULL);
  MUST(EVP_PKEY_pairwise_check(check) == 1);
  EVP_PKEY_CTX_free(check);

  const blob expected = derive(plain, theirs, ours_there);
  const blob from_generated = derive(library, ours, theirs_here);
  const blob from_loaded = derive(library, theirs_here, ours);
  MUST(is_same(&from_generated, &expected) && is_same(&from_loaded, &expected));
  if (curve[0] != 'X') use_signatures(library, ours, ours_there, NULL);
  EVP_PKEY_free(ours);
  EVP_PKEY_free(theirs);
  EVP_PKEY_free(ours_there);
  EVP_PKEY_free(theirs_here);
}

static blob oaep(OSSL_LIB_CTX* library, EVP_PKEY* key, const blob* input, bool encrypt) {
  const OSSL_PARAM params[] = {OSSL_PARAM_utf8_string("pad-mode", "oaep", 4), OSSL_PARAM_END};
  EVP_PKEY_CTX* const context = EVP_PKEY_CTX_new_from_pkey(library, key, NULL);
  MUST((encrypt ? EVP_PKEY_encrypt_init_ex : EVP_PKEY_decrypt_init_ex)(context, params) == 1);
  blob output = EMPTY;
  MUST((encrypt ? EVP_PKEY_encrypt : EVP_PKEY_decrypt)(context, output.bytes, &output.length,
                                                       input->bytes, input->length) == 1);
  EVP_PKEY_CTX_free(context);
  return output;
}

/* 3 operations with PSS, and 5 more if the key is not for that alone. It frees the key. */
static void use_rsa(EVP_PKEY* original) {
  MUST(original != NULL);
  EVP_PKEY *const key = EVP_PKEY_dup(original), *const plain_key = move(original, plain);
  const OSSL_PARAM pss[] = {OSSL_PARAM_utf8_string("pad-mode", "pss", 3), OSSL_PARAM_END};
  use_signatures(NULL, original, plain_key, pss);
  if (EVP_PKEY_is_a(key, "RSA")) {
    use_signatures(NULL, key, plain_key, NULL);
    const blob text = {"text", 4};
    const blob ours = oaep(NULL, key, &text, true), theirs = oaep(plain, plain_key, &text, true);
    const blob opened[] = {oaep(plain, plain_key, &ours, false), oaep(NULL, key, &theirs, false)};
    MUST(is_same(&opened[0], &text) && is_same(&opened[1], &text));
  }
  EVP_PKEY_free(original);
  EVP_PKEY_free(key);
  EVP_PKEY_free(plain_key);
}

static EVP_PKEY* new_rsa_key(const char* type) {
  EVP_PKEY_CTX* const context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
  EVP_PKEY* key = NULL;
  MUST(EVP_PKEY_keygen_init(context) == 1 && EVP_PKEY_generate(context, &key) == 1);
  EVP_PKEY_CTX_free(context);
  return key;
}

static EVP_PKEY* read_key(const char* path) {
  BIO* const file = BIO_new_file(path, "rb");
  EVP_PKEY* const key = d2i_PrivateKey_bio(file, NULL);
  BIO_free(file);
  return key;
}

static void* use_x25519(void* library) {
  use_curve(library, "X25519");
  return NULL;
}

static void use_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) MUST(pthread_create(&threads[i], NULL, use_x25519, NULL) == 0);
  for (int i = 0; i < 4; i++) MUST(pthread_join(threads[i], NULL) == 0);
}

static void use_fork(void) {
  const pid_t child = fork();
  use_x25519(NULL);
  if (child == 0) _exit(0);
  int status;
  MUST(waitpid(child, &status, 0) == child && status == 0);
}

/* In further library contexts, which are freed in the order of their making. */
static void reload(void) {
  OSSL_LIB_CTX* const libraries[] = {OSSL_LIB_CTX_new(), OSSL_LIB_CTX_new()};
  for (int i = 0; i < 2; i++) MUST(OSSL_LIB_CTX_load_config(libraries[i], getenv("OPENSSL_CONF")));
  for (int i = 0; i < 2; i++) {
    use_x25519(libraries[i]);
    OSSL_LIB_CTX_free(libraries[i]);
  }
}

static void enter_jail(const char* folder) {
  MUST(chroot(folder) == 0 && chdir("/") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

int main(int count, char** steps) {
  MUST(OSSL_PROVIDER_available(NULL, "pynq_ecc"));
  plain = OSSL_LIB_CTX_new();
  for (int i = 1; i < count; i++) {
    if (strcmp(steps[i], "threads") == 0) {
      use_threads();
    } else if (strcmp(steps[i], "fork") == 0) {
      use_fork();
    } else if (strcmp(steps[i], "reload") == 0) {
      reload();
    } else if (strncmp(steps[i], "jail=", 5) == 0) {
      enter_jail(steps[i] + 5);
    } else if (strncmp(steps[i], "key=", 4) == 0) {
      use_rsa(read_key(steps[i] + 4));
    } else if (strncmp(steps[i], "RSA", 3) == 0) {
      use_rsa(new_rsa_key(steps[i]));
    } else {
      use_curve(NULL, steps[i]);
    }
  }
  OSSL_LIB_CTX_free(plain);
  puts(OpenSSL_version(OPENSSL_VERSION_STRING));
  return 0;
}
