#include "reason.h"

#include <stdarg.h>
#include <stdio.h>

bool pynq_ecc_fail(pynq_ecc_reason* reason, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason->text, sizeof reason->text, format, arguments);
  va_end(arguments);
  return false;
}
