/* The PYNQ_ECC_* environment variables. One that is empty counts as not set. */
#ifndef PYNQ_ECC_SETTINGS_H
#define PYNQ_ECC_SETTINGS_H

#include <limits.h>

#include "reason.h"

typedef enum { PYNQ_ECC_PREFER, PYNQ_ECC_REQUIRE, PYNQ_ECC_CHECK, PYNQ_ECC_OFF } pynq_ecc_policy;

typedef struct {
  pynq_ecc_policy policy;
  bool hardened;
  char device[PATH_MAX]; /* empty for the board's broker */
} pynq_ecc_settings;

bool pynq_ecc_read_settings(pynq_ecc_settings* settings, pynq_ecc_reason* reason);

const char* pynq_ecc_policy_name(pynq_ecc_policy policy);

#endif
