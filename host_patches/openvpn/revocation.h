/* Choose among the CRLs as OpenSSL does without its "extended CRL support", and consult them. */
#ifndef PYNQ_ECC_REVOCATION_H
#define PYNQ_ECC_REVOCATION_H

#include "certificate.h"
#include "pynq_ecc_trust.h"

/* `path` leads from the certificate in question to the root. Returns NULL, or why it is refused.
 * As in stock OpenVPN, one whose issuer has no CRL passes; `has_crl` says so. */
const char* revocation_check(const pynq_ecc_trust* trust, certificate* const* path, int length,
                             der_time now, bool* has_crl);

#endif
