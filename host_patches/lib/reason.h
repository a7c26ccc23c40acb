/* Why something failed, in words for the log. A reason never holds an operand or a result. */
#ifndef PYNQ_ECC_REASON_H
#define PYNQ_ECC_REASON_H

#include <stdbool.h>

typedef struct {
  char text[256];
} pynq_ecc_reason;

/* Fill in the reason and return false. `%m` stands for errno's text. */
bool pynq_ecc_fail(pynq_ecc_reason* reason, const char* format, ...)
    __attribute__((format(printf, 2, 3), cold));

#endif
