/* For the project's own OpenVPN patch. It is no part of the shim's interface. */
#ifndef PYNQ_ECC_RELOAD_H
#define PYNQ_ECC_RELOAD_H

#include <stdbool.h>

/* Say that this thread begins or ends loading its private key. mbedTLS multiplies to check a key,
 * and a server that reloads while the core is away must not die of policy `require`. */
void pynq_ecc_set_loading_key(bool is_loading);

#endif
