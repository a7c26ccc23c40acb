/* The method that makes an EC_KEY do its arithmetic on the core. */
#ifndef PYNQ_ECC_EC_METHOD_H
#define PYNQ_ECC_EC_METHOD_H

#include <openssl/ec.h>
#include <stdbool.h>

/* Returns NULL without memory. */
const EC_KEY_METHOD* pynq_ecc_ec_method(void);

bool pynq_ecc_is_on_a_core_curve(const EC_KEY* key);

#endif
