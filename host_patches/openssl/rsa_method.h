/* The method that makes an RSA key do its arithmetic on the core. */
#ifndef PYNQ_ECC_RSA_METHOD_H
#define PYNQ_ECC_RSA_METHOD_H

#include <openssl/rsa.h>

/* Returns NULL without memory. */
const RSA_METHOD* pynq_ecc_rsa_method(void);

#endif
