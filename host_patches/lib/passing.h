/* Messages that carry a descriptor over a Unix socket. Neither function waits or raises SIGPIPE. */
#ifndef PYNQ_ECC_PASSING_H
#define PYNQ_ECC_PASSING_H

#include <stdbool.h>
#include <sys/socket.h>

/* `passed` may be -1 for none. Returns false with errno set. */
bool pynq_ecc_send_with(int socket, const void* bytes, size_t count, int passed);

/* Return the message's whole length, even if that is more than `room`, or else -1. `passed` gets
 * its descriptor, or -1 unless it had exactly one. `sender` is NULL unless SO_PASSCRED is set. */
ssize_t pynq_ecc_receive_with(int socket, void* bytes, size_t room, int* passed,
                              struct ucred* sender);

#endif
