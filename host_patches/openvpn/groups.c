/* `tls-groups`, as `man SSL_CTX_set1_groups_list` describes it up to OpenSSL 3.5. */
#include <mbedtls/ecp.h>
#include <mbedtls/ssl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "pynq_ecc_stock.h"
#include "pynq_ecc_trust.h"

#define LONGEST_LIST 1024

/* Those of OpenSSL's names that are not among mbedTLS's curves. */
static const struct {
  const char* name;
  uint16_t id;
} GROUPS[] = {
    {"prime256v1", MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1},
    {"P-256", MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1},
    {"P-384", MBEDTLS_SSL_IANA_TLS_GROUP_SECP384R1},
    {"P-521", MBEDTLS_SSL_IANA_TLS_GROUP_SECP521R1},
    {"P-224", MBEDTLS_SSL_IANA_TLS_GROUP_SECP224R1},
    {"ffdhe2048", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE2048},
    {"ffdhe3072", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE3072},
    {"ffdhe4096", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE4096},
    {"ffdhe6144", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE6144},
    {"ffdhe8192", MBEDTLS_SSL_IANA_TLS_GROUP_FFDHE8192},
};

/* OpenSSL's default groups. mbedTLS's own would add the Brainpool curves. */
#define DEFAULT_GROUPS \
  "X25519:P-256:P-384:X448:P-521:ffdhe2048:ffdhe3072:ffdhe4096:ffdhe6144:ffdhe8192"

typedef struct {
  uint16_t* groups;
  const pynq_ecc_trust* trust;
  bool has_tls13;
  pynq_ecc_skipped_group* report;
} choice;

static uint16_t group_id(const char* name) {
  for (size_t i = 0; i < sizeof GROUPS / sizeof *GROUPS; i++) {
    if (strcasecmp(name, GROUPS[i].name) == 0) return GROUPS[i].id;
  }
  for (const mbedtls_ecp_curve_info* curve = mbedtls_ecp_curve_list(); curve->name; curve++) {
    if (strcasecmp(name, curve->name) == 0) return curve->tls_id;
  }
  return 0;
}

static const char* why_unusable(const choice* made, uint16_t id) {
  if (id == 0) return "mbedTLS does not have it. If you need it, " PYNQ_ECC_USE_PROVIDER;
  if (made->trust->is_suite_b && id != MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1 &&
      id != MBEDTLS_SSL_IANA_TLS_GROUP_SECP384R1) {
    return "it is not in Suite B";
  }
  const mbedtls_ecp_curve_info* const curve = mbedtls_ecp_curve_info_from_tls_id(id);
  if (curve && curve->bit_size < 224 && made->trust->level >= 2) {
    return "it is too small for the tls-cert-profile";
  }
  if (curve && made->has_tls13 && strncmp(curve->name, "brainpool", strlen("brainpool")) == 0) {
    return "mbedTLS would use it in TLS 1.3 too, which forbids it. Add tls-version-max 1.2, "
           "or " PYNQ_ECC_USE_PROVIDER;
  }
  return NULL;
}

static void apply_list(const choice* made, const char* list);

/* "-" removes. "?" and "*" mark a group as optional and as having a key share. */
static void apply(const choice* made, const char* rule) {
  const char* const name = rule + strspn(rule, "?*-");
  if (strcmp(rule, "DEFAULT") == 0) return apply_list(made, DEFAULT_GROUPS);
  const uint16_t id = group_id(name);
  uint16_t* place = made->groups;
  while (*place != 0 && *place != id) place++;
  if (memchr(rule, '-', (size_t)(name - rule)) != NULL) {
    for (; *place != 0; place++) place[0] = place[1];
    return;
  }
  const char* const reason = why_unusable(made, id);
  if (reason != NULL) {
    made->report(name, reason);
  } else if (*place == 0) {
    place[0] = id;
    place[1] = 0;
  }
}

static void apply_list(const choice* made, const char* list) {
  char copy[LONGEST_LIST];
  snprintf(copy, sizeof copy, "%s", list);
  char* rest = copy;
  for (const char* rule; (rule = strsep(&rest, ":/")) != NULL;) apply(made, rule);
}

const char* pynq_ecc_choose_groups(uint16_t* groups, const char* list, const pynq_ecc_trust* trust,
                                   bool has_tls13, pynq_ecc_skipped_group* report) {
  if (list == NULL) list = trust->is_suite_b ? "P-256:P-384" : DEFAULT_GROUPS;
  if (strlen(list) >= LONGEST_LIST) return "the list is too long";
  groups[0] = 0;
  apply_list(&(choice){groups, trust, has_tls13, report}, list);
  if (groups[0] != 0) return NULL;
  return "no group is left. mbedTLS has no post-quantum groups: for those, " PYNQ_ECC_USE_PROVIDER;
}
