/* As client.c, for RSA. A request has a key's seven numbers, which go into mbedTLS unchecked. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "mbedtls/rsa.h"

enum { MOST_BYTES = MBEDTLS_MPI_MAX_SIZE };

typedef struct {
  unsigned char data[MOST_BYTES];
  size_t length;
} bytes;

static mbedtls_rsa_context key;

static void must(int holds) {
  if (!holds) abort();
}

static const char* next_word(void) {
  const char* const word = strtok(NULL, " \n");
  must(word != NULL);
  return word;
}

static bytes read_bytes(void) {
  bytes read = {.length = 0};
  for (const char* digits = next_word() + 1; *digits != '\0'; digits += 2) {
    const char pair[] = {digits[0], digits[1], '\0'};
    must(read.length < MOST_BYTES);
    read.data[read.length++] = (unsigned char)strtoul(pair, NULL, 16);
  }
  return read;
}

/* A generator that gives the salt first. */
static int draw(void* state, unsigned char* output, size_t count) {
  bytes* const salt = state;
  if (salt == NULL || salt->length != count) return getrandom(output, count, 0) != (ssize_t)count;
  memcpy(output, salt->data, count);
  salt->length = 0;
  return 0;
}

/* An empty salt means PKCS #1 v1.5, and any other PSS. */
static int sign_or_verify(const char* name, unsigned char* signature) {
  const mbedtls_md_type_t hash = mbedtls_md_get_type(mbedtls_md_info_from_string(next_word()));
  const bytes digest = read_bytes();
  bytes salt = read_bytes();
  const int salt_length = (int)salt.length;
  const int padding = salt_length > 0 ? MBEDTLS_RSA_PKCS_V21 : MBEDTLS_RSA_PKCS_V15;
  must(mbedtls_rsa_set_padding(&key, padding, hash) == 0);
  if (strcmp(name, "verify") == 0) {
    return mbedtls_rsa_pkcs1_verify(&key, hash, digest.length, digest.data, signature);
  }
  return salt_length > 0 ? mbedtls_rsa_rsassa_pss_sign_ext(&key, draw, &salt, hash, digest.length,
                                                           digest.data, salt_length, signature)
                         : mbedtls_rsa_pkcs1_sign(&key, draw, NULL, hash, digest.length,
                                                  digest.data, signature);
}

/* In place, as mbedTLS allows, and on the heap, where a sanitizer sees any overrun. */
static int serve(const char* name, unsigned char* block) {
  if (strcmp(name, "public") == 0) return mbedtls_rsa_public(&key, block, block);
  if (strcmp(name, "private") == 0) return mbedtls_rsa_private(&key, draw, NULL, block, block);
  return sign_or_verify(name, block);
}

int main(void) {
  static char line[1 << 14];
  while (fgets(line, sizeof line, stdin) != NULL) {
    const char* const name = strtok(line, " \n");
    mbedtls_rsa_init(&key);
    mbedtls_mpi* const parts[] = {&key.N, &key.E, &key.P, &key.Q, &key.DP, &key.DQ, &key.QP};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
      must(mbedtls_mpi_read_string(parts[i], 16, next_word()) == 0);
    }
    const bytes input = read_bytes();
    key.len = input.length;
    unsigned char* const block = memcpy(malloc(key.len), input.data, key.len);
    const int ret = serve(name, block);
    printf("%d ", ret);
    for (size_t i = 0; i < key.len; i++) printf("%02x", block[i]);
    putchar('\n');
    fflush(stdout);
    free(block);
    mbedtls_rsa_free(&key);
  }
  return 0;
}
