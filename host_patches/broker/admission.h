/* The broker's socket, where clients ask for sessions. Its permissions decide who may. */
#ifndef PYNQ_ECC_ADMISSION_H
#define PYNQ_ECC_ADMISSION_H

/* Return the socket, which is bound here unless it was inherited. */
int open_socket(void);

/* Take one hello, if any is waiting, and open its session or refuse it. */
void admit_client(void);

#endif
