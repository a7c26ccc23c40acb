/* The C library's device alone, looking for a board under the folder given as its argument. It
 * takes a request on each line of standard input and answers each with a line. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device.h"

enum { NOBODY = 65534 };

static pynq_ecc_device device;

static void open_core(const char* root, pynq_ecc_patience patience) {
  pynq_ecc_description description;
  pynq_ecc_reason reason;
  const bool opened =
      pynq_ecc_open(&device, &(pynq_ecc_place){NULL, root}, patience, &description, &reason);
  puts(opened ? description.text : reason.text);
}

static void print_number(const pynq_ecc_number* number) {
  for (unsigned i = PYNQ_ECC_NUMBER_WORDS; i-- > 0;) printf("%08x", number->word[i]);
}

static void multiply_base(uint32_t scalar) {
  pynq_ecc_call call = {.operation = PYNQ_ECC_OP_MULTIPLY_BASE, .curve = PYNQ_ECC_CURVE_P384};
  call.in.scalar.word[0] = scalar;
  pynq_ecc_reason reason;
  if (pynq_ecc_run(&device, &call, &reason) == PYNQ_ECC_DONE) {
    print_number(&call.x);
    putchar('\n');
  } else {
    puts(reason.text);
  }
}

int main(int count, char** arguments) {
  char line[PATH_MAX];
  unsigned scalar;
  pynq_ecc_init_device(&device);
  while (count == 2 && fgets(line, sizeof line, stdin) != NULL) {
    line[strcspn(line, "\n")] = '\0';
    if (strcmp(line, "open") == 0) {
      open_core(arguments[1], PYNQ_ECC_WAIT);
    } else if (strcmp(line, "probe") == 0) {
      open_core(arguments[1], PYNQ_ECC_PROBE);
    } else if (sscanf(line, "multiply %u", &scalar) == 1) {
      multiply_base(scalar);
    } else if (strncmp(line, "jail ", 5) == 0) {
      puts(chroot(line + 5) == 0 && chdir("/") == 0 && setuid(NOBODY) == 0 ? "jailed" : "free");
    } else {
      return 1;
    }
    fflush(stdout);
  }
  return 0;
}
