/* OpenSSL's cipher lists, as `man openssl-ciphers` describes them, over mbedTLS's suites. */
#include <fnmatch.h>
#include <mbedtls/ssl.h>
#include <stdio.h>
#include <string.h>

#include "pynq_ecc_stock.h"

#define LONGEST_LIST 4096
#define TLS13 "TLS1-3-*"
#define ANY "TLS-*"
#define AEAD_OR_SHA2 "TLS-!(*-SHA)"

/* The suites that each of OpenSSL's words stands for. Any other word stands for none here. */
static const struct {
  const char *words, *pattern;
} KEYWORDS[] = {
    {"@(ALL|HIGH)", ANY},
    {"FIPS", "TLS-*-AES-*"},
    {"@(ECDH|ECDHE|EECDH|kECDHE|kEECDH)", "TLS-ECDHE-*"},
    {"@(DH|DHE|EDH|kDHE|kEDH)", "TLS-DHE-*"},
    {"@(RSA|kRSA)", "TLS-RSA-*"},
    {"aRSA", "TLS*-RSA-WITH-*"},
    {"@(ECDSA|aECDSA)", "TLS-*-ECDSA-*"},
    {"AES", "TLS-*-AES-*"},
    {"AES128", "TLS-*-AES-128-*"},
    {"AES256", "TLS-*-AES-256-*"},
    {"AESGCM", "TLS-*-AES-*-GCM-*"},
    {"AESCCM", "TLS-*-CCM*"},
    {"AESCCM8", "TLS-*-CCM-8"},
    {"CHACHA20", "TLS-*-CHACHA20-*"},
    {"CAMELLIA", "TLS-*-CAMELLIA-*"},
    {"CAMELLIA128", "TLS-*-CAMELLIA-128-*"},
    {"CAMELLIA256", "TLS-*-CAMELLIA-256-*"},
    {"@(ARIA|ARIAGCM)", "TLS-*-ARIA-*"},
    {"CBC", "TLS-*-CBC-*"},
    {"@(SHA|SHA1)", "TLS-*-SHA"},
    {"SHA256", "TLS-*-CBC-SHA256"},
    {"SHA384", "TLS-*-CBC-SHA384"},
    {"TLSv1.2", AEAD_OR_SHA2},
    {"@(TLSv1|TLSv1.0)", "TLS-ECDHE-*-SHA"},
    {"SSLv3", "TLS-@(DHE|RSA)-*-SHA"},
};

/* A keyword adds only the common suites, and a name these too. mbedTLS has more, such as those of
 * static ECDH, which stock OpenVPN lacks or does not know by these names. */
#define EXCHANGES "TLS-@(ECDHE-ECDSA|ECDHE-RSA|DHE-RSA|RSA)-WITH-"
#define COMMON EXCHANGES "@(AES-*-@(GCM|CBC)|CHACHA20)-*"
#define COMMON_TLS13 "TLS1-3-!(*-CCM-*)"
#define NAMEABLE "@(" COMMON "|" EXCHANGES "CAMELLIA-*-CBC-SHA?(256)|" COMMON_TLS13 ")"

static bool is_like(const char* text, const char* pattern) {
  return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool suite_is_like(int suite, const char* pattern) {
  return is_like(mbedtls_ssl_get_ciphersuite_name(suite), pattern);
}

static bool has(const int* suites, int suite) {
  while (*suites != 0 && *suites != suite) suites++;
  return *suites != 0;
}

static void add(int* suites, int suite) {
  size_t length = 0;
  while (suites[length] != 0) length++;
  if (has(suites, suite) || length + 1 == PYNQ_ECC_MOST_SUITES) return;
  suites[length] = suite;
  suites[length + 1] = 0;
}

static void drop(int* suites, int suite) {
  int* kept = suites;
  for (; *suites != 0; suites++) {
    if (*suites != suite) *kept++ = *suites;
  }
  *kept = 0;
}

static bool has_any_like(const int* suites, const char* pattern) {
  while (*suites != 0 && !suite_is_like(*suites, pattern)) suites++;
  return *suites != 0;
}

static bool keyword_covers(const char* word, int suite) {
  for (size_t i = 0; i < sizeof KEYWORDS / sizeof *KEYWORDS; i++) {
    if (is_like(word, KEYWORDS[i].words)) return suite_is_like(suite, KEYWORDS[i].pattern);
  }
  return false;
}

/* Keywords that are joined by "+" must all apply. */
static bool keywords_cover(const char* words, int suite) {
  char copy[LONGEST_LIST];
  snprintf(copy, sizeof copy, "%s", words);
  char* rest = copy;
  for (const char* word; (word = strsep(&rest, "+")) != NULL;) {
    if (!keyword_covers(word, suite)) return false;
  }
  return true;
}

/* "!" bans for good, "-" removes, "+" moves to the end, and a bare word adds. */
static void apply(int* suites, int* banned, const char* rule,
                  pynq_ecc_suite_translator* translate) {
  const char action = strchr("!-+", rule[0]) != NULL ? *rule++ : '\0';
  const int named = mbedtls_ssl_get_ciphersuite_id(translate(rule));
  int candidates[PYNQ_ECC_MOST_SUITES] = {0};
  for (const int* suite = action == '+' ? suites : mbedtls_ssl_list_ciphersuites(); *suite != 0;
       suite++) {
    const bool eligible =
        action != '\0' || suite_is_like(*suite, *suite == named ? NAMEABLE : COMMON);
    if (eligible && (*suite == named || keywords_cover(rule, *suite))) add(candidates, *suite);
  }
  for (const int* suite = candidates; *suite != 0; suite++) {
    if (action != '\0') drop(suites, *suite);
    if (action == '!') add(banned, *suite);
    if (action != '-' && !has(banned, *suite)) add(suites, *suite);
  }
}

/* OpenSSL ends a word at any other character. What follows is then the next rule, an error or
 * skipped, by whether it knows the word. TLS 1.3's names are always skipped. */
static bool is_one_rule(const char* rule) {
  if (strchr("!-+", rule[0]) != NULL) rule++;
  return is_like(rule, "TLS_@(AES|CHACHA20)_+([A-Z0-9_])") ||
         !is_like(rule, "@(|+*|*+|*++*|*[!A-Za-z0-9.=+-]*)");
}

const char* pynq_ecc_choose_suites(int* suites, const char* list,
                                   pynq_ecc_suite_translator* translate, int* level) {
  char copy[LONGEST_LIST];
  if (snprintf(copy, sizeof copy, "%s", list) >= LONGEST_LIST) return "the list is too long";
  int banned[PYNQ_ECC_MOST_SUITES] = {0};
  suites[0] = 0;
  if (is_like(list, "SUITEB*")) return "use tls-cert-profile suiteb, or " PYNQ_ECC_USE_PROVIDER;
  char* rest = copy;
  for (const char* rule; (rule = strsep(&rest, ":,; ")) != NULL;) {
    /* OpenVPN translates an IANA name for OpenSSL only if colons set it apart. */
    const size_t start = (size_t)(rule - copy);
    const bool stands_alone =
        (start == 0 || list[start - 1] == ':') && strchr(":", list[start + strlen(rule)]) != NULL;
    if (is_like(rule, ANY) && !stands_alone) continue;
    if (strcmp(rule, "@STRENGTH") == 0) rule = "+AES128";
    if (is_like(rule, "?(DEFAULT|ALL|HIGH)@SECLEVEL=[0-9]")) {
      *level = rule[strlen(rule) - 1] - '0';
      copy[strchr(rule, '@') - copy] = '\0';
    }
    if (rule == copy && strcmp(rule, "DEFAULT") == 0)
      rule = "ALL"; /* anywhere else it is nothing */
    if (rule[0] == '\0') continue;
    if (!is_one_rule(rule)) {
      return "a rule in it is mistyped or joined to the next: put a colon before each ! and @, "
             "or " PYNQ_ECC_USE_PROVIDER;
    }
    apply(suites, banned, rule, translate);
  }
  if (*level > 2) return "mbedTLS has no @SECLEVEL above 2: " PYNQ_ECC_USE_PROVIDER;
  if (suites[0] == 0) {
    return "mbedTLS has none of these suites: name one that --show-tls lists, "
           "or " PYNQ_ECC_USE_PROVIDER;
  }
  /* A list that was written for mbedTLS may name its own choice for TLS 1.3. */
  if (has_any_like(suites, TLS13)) return NULL;
  for (const int* suite = mbedtls_ssl_list_ciphersuites(); *suite != 0; suite++) {
    if (suite_is_like(*suite, COMMON_TLS13)) add(suites, *suite);
  }
  return NULL;
}

static void drop_all_like(int* suites, const char* pattern) {
  for (const int* suite = mbedtls_ssl_list_ciphersuites(); *suite != 0; suite++) {
    if (suite_is_like(*suite, pattern)) drop(suites, *suite);
  }
}

void pynq_ecc_drop_dhe_suites(int* suites) {
  drop_all_like(suites, "TLS-DHE-*");
}

void pynq_ecc_drop_tls12_suites(int* suites) {
  drop_all_like(suites, ANY);
}

const char* pynq_ecc_choose_tls13_suites(int* suites, const char* list) {
  drop_all_like(suites, TLS13);
  char copy[LONGEST_LIST];
  if (snprintf(copy, sizeof copy, "%s", list) >= LONGEST_LIST) return "the list is too long";
  for (char* underscore; (underscore = strchr(copy, '_')) != NULL;) *underscore = '-';
  char* rest = copy;
  for (const char* name; (name = strsep(&rest, ":")) != NULL;) {
    char ours[64];
    if (sscanf(name, " TLS-%50s", stpcpy(ours, "TLS1-3-")) != 1) continue;
    const int suite = mbedtls_ssl_get_ciphersuite_id(ours);
    if (suite != 0) add(suites, suite);
  }
  return has_any_like(suites, TLS13) ? NULL
                                     : "none of these is a suite such as TLS_AES_256_GCM_SHA384";
}
