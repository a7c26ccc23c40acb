#include "options.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"
#include "pynq_ecc_broker.h"
#include "pynq_ecc_system.h"

#define SYSTEMDS_FIRST_DESCRIPTOR 3

pynq_ecc_options options = {
    .socket = -1,
    .listen = "/run/" PYNQ_ECC_BROKER_SOCKET,
    .root = "",
    .backend = "board",
    .timeout = PYNQ_ECC_BOARD_TIMEOUT_SECONDS * PYNQ_ECC_SECOND,
    .engine_file = -1,
    .engine_socket = -1,
};

static const struct option known[] = {{"socket", required_argument, NULL, 's'},
                                      {"listen", required_argument, NULL, 'l'},
                                      {"root", required_argument, NULL, 'r'},
                                      {"window", required_argument, NULL, 'w'},
                                      {"backend", required_argument, NULL, 'b'},
                                      {"timeout-ms", required_argument, NULL, 't'},
                                      {"engine-file", required_argument, NULL, 'f'},
                                      {"engine-socket", required_argument, NULL, 'e'},
                                      {"private-folder", required_argument, NULL, 'p'},
                                      {0}};

static int number(const char* text) {
  char* end;
  const long value = strtol(text, &end, 10);
  if (end == text || *end != '\0' || value < 0 || value > INT_MAX) {
    errx(2, "'%s' is not a number from 0 to %d", text, INT_MAX);
  }
  return (int)value;
}

static void refuse(void) {
  errx(2, "on a board this takes no options. For an emulator, run `pynq-ecc emulate -- COMMAND`");
}

void read_options(int count, char** arguments) {
  const char* const activated = getenv("LISTEN_PID");
  if (activated != NULL && atoi(activated) == getpid()) options.socket = SYSTEMDS_FIRST_DESCRIPTOR;
  for (int option; (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
    if (option == 's') options.socket = number(optarg);
    if (option == 'l') options.listen = optarg;
    if (option == 'r') options.root = optarg;
    if (option == 'w') options.window = optarg;
    if (option == 'b') options.backend = optarg;
    if (option == 't') options.timeout = number(optarg) * PYNQ_ECC_MILLISECOND;
    if (option == 'f') options.engine_file = number(optarg);
    if (option == 'e') options.engine_socket = number(optarg);
    if (option == 'p') options.folder = optarg;
    if (option == '?') refuse();
  }
  if (optind != count) refuse();
}
