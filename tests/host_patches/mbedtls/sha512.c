/* Prints the SHA-512 of each prefix of standard input. */
#include "mbedtls/sha512.h"

#include <stdio.h>

int main(void) {
  unsigned char text[1024], digest[64];
  const size_t length = fread(text, 1, sizeof text, stdin);
  for (size_t used = 0; used < length; used++) {
    /* From an odd address, since nothing aligns what a program hashes. */
    if (mbedtls_sha512(text + 1, used, digest, 0) != 0) return 1;
    for (size_t i = 0; i < sizeof digest; i++) printf("%02x", digest[i]);
    putchar('\n');
  }
  return 0;
}
