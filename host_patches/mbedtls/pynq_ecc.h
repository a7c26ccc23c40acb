/* The pynq-ecc shim for mbedTLS. A program gets the core by linking alone: it needs this header
 * only to open the core early, or to have the shim's messages in its own log. */
#ifndef PYNQ_ECC_H
#define PYNQ_ECC_H

#ifdef __cplusplus
extern "C" {
#endif

/* Takes one line, without a newline. It must not call mbedTLS's elliptic-curve or RSA functions. */
typedef void pynq_ecc_logger(int is_warning, const char* line);

/* Read the PYNQ_ECC_* variables, open the core, and log which device is in use. Call it before a
 * chroot or a change of user. Only the first call does anything. A NULL logger means stderr.
 *
 * Returns 0, or -1 if a variable has a bad value or if policy `require` finds no working core. */
int pynq_ecc_start(pynq_ecc_logger* logger);

/* Log the counters. A program that never calls pynq_ecc_start() gets this at exit. */
void pynq_ecc_log_totals(void);

#ifdef __cplusplus
}
#endif

#endif
