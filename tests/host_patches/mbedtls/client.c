/* An mbedTLS program for the tests to drive: a request on each line of standard input, and on each
 * line of standard output mbedTLS's return code, then the results. Numbers are hexadecimal. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "mbedtls/ecdh.h"
#include "mbedtls/ecdsa.h"
#include "mbedtls/psa_util.h"
#include "psa/crypto.h"
#include "pynq_ecc.h"

enum { MOST_NUMBERS = 2, MOST_POINTS = 2, MOST_BYTES = 160 };

typedef struct {
  unsigned char data[MOST_BYTES];
  size_t length;
} bytes;

static mbedtls_ecp_group group;
static mbedtls_mpi numbers[MOST_NUMBERS], first, second;
static mbedtls_ecp_point points[MOST_POINTS];

static void must(int holds) {
  if (!holds) abort();
}

static const char* next_word(void) {
  const char* const word = strtok(NULL, " \n");
  must(word != NULL);
  return word;
}

static mbedtls_mpi* read_number(mbedtls_mpi* number) {
  must(mbedtls_mpi_read_string(number, 16, next_word()) == 0);
  return number;
}

static mbedtls_ecp_point* read_point(mbedtls_ecp_point* point) {
  read_number(&point->X);
  read_number(&point->Y);
  read_number(&point->Z);
  return point;
}

/* A byte string comes with an `x` in front, so that it can be empty. */
static bytes read_bytes(void) {
  bytes read = {.length = 0};
  for (const char* digits = next_word() + 1; *digits != '\0'; digits += 2) {
    must(read.length < MOST_BYTES && sscanf(digits, "%2hhx", &read.data[read.length++]) == 1);
  }
  return read;
}

static void reply(int ret, const mbedtls_mpi* const results[]) {
  printf("%d", ret);
  for (; ret == 0 && *results != NULL; results++) {
    putchar(' ');
    char text[2 * MOST_BYTES];
    size_t length;
    must(mbedtls_mpi_write_string(*results, 16, text, sizeof text, &length) == 0);
    fputs(text, stdout);
  }
  putchar('\n');
}

#define REPLY(ret, ...) reply(ret, (const mbedtls_mpi* const[]){__VA_ARGS__, NULL})
#define REPLY_POINT(ret, point) REPLY(ret, &(point)->X, &(point)->Y, &(point)->Z)

static int fresh_random(void* unused, unsigned char* output, size_t count) {
  (void)unused;
  return getentropy(output, count);
}

/* Its first draw is the given number, which mbedTLS then takes for its key or nonce. */
static int loaded_random(void* state, unsigned char* output, size_t count) {
  mbedtls_mpi** const pending = state;
  const mbedtls_mpi* const number = *pending;
  *pending = NULL;
  return number ? mbedtls_mpi_write_binary(number, output, count) : getentropy(output, count);
}

/* The products overwrite a factor, as mbedTLS allows. */
static void mul(void) {
  const mbedtls_mpi* const m = read_number(&numbers[0]);
  mbedtls_ecp_point* const P = read_point(&points[0]);
  REPLY_POINT(mbedtls_ecp_mul(&group, P, m, P, fresh_random, NULL), P);
}

static void muladd(void) {
  const mbedtls_mpi* const m = read_number(&numbers[0]);
  mbedtls_ecp_point* const P = read_point(&points[0]);
  const mbedtls_mpi* const n = read_number(&numbers[1]);
  const mbedtls_ecp_point* const Q = read_point(&points[1]);
  REPLY_POINT(mbedtls_ecp_muladd(&group, P, m, P, n, Q), P);
}

static void generate(void) {
  mbedtls_mpi* drawn = read_number(&numbers[0]);
  const int ret = mbedtls_ecp_gen_keypair(&group, &first, &points[0], loaded_random, &drawn);
  REPLY(ret, &first, &points[0].X, &points[0].Y);
}

static void ecdh(void) {
  const mbedtls_mpi* const d = read_number(&numbers[0]);
  const mbedtls_ecp_point* const Q = read_point(&points[0]);
  REPLY(mbedtls_ecdh_compute_shared(&group, &first, Q, d, fresh_random, NULL), &first);
}

static void sign(void) {
  const mbedtls_mpi* const d = read_number(&numbers[0]);
  const bytes hash = read_bytes();
  const int ret = mbedtls_ecdsa_sign_det_ext(&group, &first, &second, d, hash.data, hash.length,
                                             MBEDTLS_MD_SHA384, fresh_random, NULL);
  REPLY(ret, &first, &second);
}

static void sign_with_nonce(void) {
  const mbedtls_mpi* const d = read_number(&numbers[0]);
  const bytes hash = read_bytes();
  mbedtls_mpi* nonce = read_number(&numbers[1]);
  const int ret =
      mbedtls_ecdsa_sign(&group, &first, &second, d, hash.data, hash.length, loaded_random, &nonce);
  REPLY(ret, &first, &second);
}

static void verify(void) {
  const mbedtls_ecp_point* const Q = read_point(&points[0]);
  const bytes hash = read_bytes();
  const mbedtls_mpi* const r = read_number(&numbers[0]);
  const mbedtls_mpi* const s = read_number(&numbers[1]);
  REPLY(mbedtls_ecdsa_verify(&group, hash.data, hash.length, Q, r, s), NULL);
}

/* Key agreement as TLS 1.3 does it. The code is PSA's, and the secret is read as big-endian. */
static void psa_agree(void) {
  const bytes own = read_bytes(), peer = read_bytes();
  bytes secret = {.length = 0};
  size_t bits;
  psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
  psa_key_id_t key;
  psa_set_key_type(&attributes,
                   PSA_KEY_TYPE_ECC_KEY_PAIR(mbedtls_ecc_group_to_psa(group.id, &bits)));
  psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE);
  psa_set_key_algorithm(&attributes, PSA_ALG_ECDH);
  must(psa_crypto_init() == 0 && psa_import_key(&attributes, own.data, own.length, &key) == 0);
  const psa_status_t status = psa_raw_key_agreement(PSA_ALG_ECDH, key, peer.data, peer.length,
                                                    secret.data, MOST_BYTES, &secret.length);
  mbedtls_psa_crypto_free();
  must(status != 0 || mbedtls_mpi_read_binary(&first, secret.data, secret.length) == 0);
  REPLY(status, &first);
}

static void log_with_level(int is_warning, const char* line) {
  fprintf(stderr, "%s %s\n", is_warning ? "warning" : "info", line);
}

static void start(void) {
  REPLY(pynq_ecc_start(log_with_level), NULL);
}

static int own_sockets[2];

/* As a daemon does that closes every descriptor it has inherited, and then opens its own. With a
 * reply waiting, a library that took them for its own does not wait for one. */
static void replace_descriptors(void) {
  enum { END = 64 };
  for (int descriptor = 3; descriptor < END; descriptor++) close(descriptor);
  must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, own_sockets) == 0);
  own_sockets[0] = dup2(own_sockets[0], END);
  for (int descriptor = 3; descriptor < END; descriptor++) dup2(own_sockets[1], descriptor);
  must(write(own_sockets[0], "", 1) == 1);
  REPLY(0, NULL);
}

/* The code is the number of bytes that have been sent to those sockets. */
static void count_strays(void) {
  int bytes;
  must(ioctl(own_sockets[0], FIONREAD, &bytes) == 0);
  REPLY(bytes, NULL);
}

static const struct {
  const char* name;
  void (*serve)(void);
} requests[] = {
#define REQUEST(name) {#name, name}
    REQUEST(mul),          REQUEST(muladd),
    REQUEST(generate),     REQUEST(ecdh),
    REQUEST(sign),         REQUEST(sign_with_nonce),
    REQUEST(verify),       REQUEST(psa_agree),
    REQUEST(start),        REQUEST(replace_descriptors),
    REQUEST(count_strays),
};

static void free_everything(void) {
  mbedtls_ecp_group_free(&group);
  mbedtls_mpi_free(&first);
  mbedtls_mpi_free(&second);
  for (int i = 0; i < MOST_NUMBERS; i++) mbedtls_mpi_free(&numbers[i]);
  for (int i = 0; i < MOST_POINTS; i++) mbedtls_ecp_point_free(&points[i]);
}

int main(void) {
  char line[4096];
  free_everything(); /* which leaves each number initialised */
  while (fgets(line, sizeof line, stdin) != NULL) {
    const char* const name = strtok(line, " \n");
    const mbedtls_ecp_curve_info* const curve = mbedtls_ecp_curve_info_from_name(next_word());
    must(curve != NULL && mbedtls_ecp_group_load(&group, curve->grp_id) == 0);
    size_t i = 0;
    while (strcmp(requests[i].name, name) != 0) must(++i < sizeof requests / sizeof *requests);
    requests[i].serve();
    fflush(stdout);
    free_everything();
  }
  return 0;
}
