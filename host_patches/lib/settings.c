#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char* const policies[] = {[PYNQ_ECC_PREFER] = "prefer",
                                       [PYNQ_ECC_REQUIRE] = "require",
                                       [PYNQ_ECC_CHECK] = "check",
                                       [PYNQ_ECC_OFF] = "off",
                                       NULL};
static const char* const noes[] = {"0", "no", "false", "off", NULL};
static const char* const yeses[] = {"1", "yes", "true", "on", NULL};

/* A set-user-ID program ignores them all, or its user could have the keys sent to any file. */
static const char* variable(const char* name, const char* otherwise) {
  const char* const value = secure_getenv(name);
  return value != NULL && *value != '\0' ? value : otherwise;
}

static int index_in(const char* const words[], const char* word) {
  for (int i = 0; words[i] != NULL; i++) {
    if (strcasecmp(words[i], word) == 0) return i;
  }
  return -1;
}

bool pynq_ecc_read_settings(pynq_ecc_settings* settings, pynq_ecc_reason* reason) {
  /* First, so that no other bad value sends this process to the board's broker instead. */
  const char* const device = variable("PYNQ_ECC_DEVICE", "");
  if (snprintf(settings->device, sizeof settings->device, "%s", device) >=
      (int)sizeof settings->device) {
    return pynq_ecc_fail(reason, "PYNQ_ECC_DEVICE is too long for a path");
  }

  const char* const policy = variable("PYNQ_ECC_POLICY", "prefer");
  const int index = index_in(policies, policy);
  if (index < 0) {
    return pynq_ecc_fail(
        reason, "PYNQ_ECC_POLICY is '%.40s'; it must be prefer, require, check or off", policy);
  }
  settings->policy = (pynq_ecc_policy)index;

  const char* const hardened = variable("PYNQ_ECC_HARDENED", "0");
  settings->hardened = index_in(yeses, hardened) >= 0;
  if (!settings->hardened && index_in(noes, hardened) < 0) {
    return pynq_ecc_fail(reason, "PYNQ_ECC_HARDENED is '%.40s'; it must be 1 or 0", hardened);
  }
  return true;
}

const char* pynq_ecc_policy_name(pynq_ecc_policy policy) {
  return policies[policy];
}
