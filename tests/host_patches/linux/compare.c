/* Usage: compare OURS THEIRS KEY IV TAG PROCESSES BYTES...
 *
 * Each process seals a text of each length with two of the kernel's AEADs, which must agree. Ours
 * must then open it, and refuse it with a bit changed. Outputs are scattered. */
#include <err.h>
#include <errno.h>
#include <linux/if_alg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST = 80000 };

static uint8_t plain[MOST], ours[MOST], theirs[MOST], opened[MOST];
static unsigned key_bytes, iv_bytes, tag_bytes, associated_bytes;

static void check(int result, const char* what) {
  if (result < 0) err(1, "%s", what);
}

static int open_algorithm(const char* name) {
  struct sockaddr_alg address = {.salg_family = AF_ALG, .salg_type = "aead"};
  strncpy((char*)address.salg_name, name, sizeof address.salg_name - 1);
  const int algorithm = socket(AF_ALG, SOCK_SEQPACKET, 0);
  check(bind(algorithm, (struct sockaddr*)&address, sizeof address), name);
  check(setsockopt(algorithm, SOL_ALG, ALG_SET_KEY, plain + 100, key_bytes), "key");
  check(setsockopt(algorithm, SOL_ALG, ALG_SET_AEAD_AUTHSIZE, NULL, tag_bytes), "tag");
  return accept(algorithm, NULL, NULL);
}

static void add_option(struct msghdr* message, int type, const void* value, size_t bytes) {
  struct cmsghdr* const option = (void*)((char*)message->msg_control + message->msg_controllen);
  *option = (struct cmsghdr){.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_ALG, .cmsg_type = type};
  memcpy(CMSG_DATA(option), value, bytes);
  message->msg_controllen += CMSG_SPACE(bytes);
}

static int transform(int algorithm, uint32_t operation, uint8_t* in, size_t bytes, uint8_t* out) {
  uint32_t options[32], iv[5] = {iv_bytes, 1, 2, associated_bytes};
  struct msghdr message = {
      .msg_iov = &(struct iovec){in, bytes}, .msg_iovlen = 1, .msg_control = options};
  add_option(&message, ALG_SET_OP, &operation, sizeof operation);
  add_option(&message, ALG_SET_IV, iv, sizeof *iv + iv_bytes);
  add_option(&message, ALG_SET_AEAD_ASSOCLEN, &associated_bytes, sizeof associated_bytes);
  check(sendmsg(algorithm, &message, 0), "send");
  const size_t total = operation == ALG_OP_ENCRYPT ? bytes + tag_bytes : bytes - tag_bytes;
  const size_t cut = 1 + random() % (total - 1);
  struct iovec pieces[] = {{out, cut}, {out + cut, total - cut}};
  return recvmsg(algorithm, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, 0);
}

static void compare(int our, int their, size_t text_bytes) {
  associated_bytes = 8 + random() % 40;
  const size_t bytes = associated_bytes + text_bytes, sealed = bytes + tag_bytes;
  check(transform(our, ALG_OP_ENCRYPT, plain, bytes, ours), "our sealing");
  check(transform(their, ALG_OP_ENCRYPT, plain, bytes, theirs), "their sealing");
  if (memcmp(ours, theirs, sealed) != 0) errx(1, "sealing %zu bytes differs", text_bytes);
  check(transform(our, ALG_OP_DECRYPT, ours, sealed, opened), "opening");
  if (memcmp(opened, plain, bytes) != 0) errx(1, "opening %zu bytes differs", text_bytes);
  ours[sealed - 1] ^= 1;
  if (transform(our, ALG_OP_DECRYPT, ours, sealed, opened) >= 0 || errno != EBADMSG) {
    errx(1, "a forgery of %zu bytes was not refused", text_bytes);
  }
}

int main(int count, char** arguments) {
  if (count < 8) errx(2, "too few arguments");
  key_bytes = atoi(arguments[3]);
  iv_bytes = atoi(arguments[4]);
  tag_bytes = atoi(arguments[5]);
  for (size_t i = 0; i < MOST; i++) plain[i] = (uint8_t)random();
  for (int process = atoi(arguments[6]); process > 0; process--) {
    if (fork() != 0) continue;
    srandom(process);
    plain[100] = (uint8_t)process;
    const int our = open_algorithm(arguments[1]), their = open_algorithm(arguments[2]);
    for (int i = 7; i < count; i++) compare(our, their, atoi(arguments[i]));
    return 0;
  }
  int status, failed = 0;
  while (wait(&status) > 0) failed |= status != 0;
  return failed;
}
