/* Find a certificate's issuers, as OpenSSL does: those in `ca` first, and never a second try.
 * Trying more paths than OpenSSL would admit peers that it refuses. */
#ifndef PYNQ_ECC_PATH_BUILDING_H
#define PYNQ_ECC_PATH_BUILDING_H

#include "certificate.h"
#include "pynq_ecc_trust.h"

typedef struct {
  certificate* at[PYNQ_ECC_LONGEST_PATH]; /* by depth */
  int length;
  int first_trusted; /* the certificates from this depth up are those of `ca` */
} certificate_path;

/* `sent` starts with the leaf. Returns NULL if the path ends at a root in `ca`, or else why it
 * ends where it does. */
const char* path_build(certificate_path* path, const pynq_ecc_trust* trust, certificate* sent,
                       size_t count, der_time now);

#endif
