/* Evidence for `pynq-ecc info` that a program's handshakes bypass the provider. */
#ifndef PYNQ_ECC_PROVIDER_SESSIONS_H
#define PYNQ_ECC_PROVIDER_SESSIONS_H

/* From now on, count the process's TLS sessions in its live record. Call it once. */
void pynq_ecc_count_tls_sessions(void);

#endif
