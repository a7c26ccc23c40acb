/* An adapter that knows only the library: it squares 3 once for each argument, and prints the
 * result. Its software gives the argument, so a test can make it differ from the core. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "policy.h"

static pynq_ecc_context context;

static int square_three(uint32_t by_software) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_MOD_MUL, .in = {{.x = {{3}}, .y = {{3}}}}};
  const pynq_ecc_decision decision = pynq_ecc_offload(&context, &call);
  if (decision == PYNQ_ECC_USE_RESULT) return (int)call.x.word[0];
  if (decision == PYNQ_ECC_DENY || decision == PYNQ_ECC_BAD_INPUT) return -1;
  pynq_ecc_count_software(&context, 1, decision == PYNQ_ECC_USE_SOFTWARE);
  if (decision == PYNQ_ECC_COMPARE && call.x.word[0] != by_software) {
    pynq_ecc_report_difference(&context, &call);
  }
  return (int)by_software;
}

int main(int count, char** arguments) {
  const bool begun = pynq_ecc_begin(&context, NULL);
  for (int i = 1; i < count; i++) printf("%d ", square_three((uint32_t)atoi(arguments[i])));
  pynq_ecc_report_totals(&context.report);
  /* A socket in place of a closed stream would take whatever the program prints. */
  for (int stream = 0; stream <= STDERR_FILENO; stream++) {
    if (getpeername(stream, &(struct sockaddr){0}, &(socklen_t){0}) == 0) return 2;
  }
  return begun ? 0 : 1;
}
