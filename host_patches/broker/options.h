/* The broker's command line. With no options it serves a board, on the socket that systemd gives.
 */
#ifndef PYNQ_ECC_OPTIONS_H
#define PYNQ_ECC_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int socket;         /* one that is bound already, or -1 */
  const char* listen; /* else the path to bind */
  const char* root;   /* the folder that holds sys/, dev/ and run/; "" for the real ones */
  const char* window; /* an emulator's file, or NULL to search sysfs */
  const char* backend;
  int64_t timeout;                /* nanoseconds, for one command or packet */
  int engine_file, engine_socket; /* of an emulated packet engine, or -1 */
  const char* folder;             /* to work in, and to remove when the standard input ends */
} pynq_ecc_options;

/* They are read once, before any thread starts. */
extern pynq_ecc_options options;

/* A bad option ends the program. */
void read_options(int count, char** arguments);

#endif
