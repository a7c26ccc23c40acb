#include "path_building.h"

static bool is_same(const certificate* a, const certificate* b) {
  return der_equal(DER_OF(a->crt->raw), DER_OF(b->crt->raw));
}

static bool holds(const certificate_path* path, const certificate* wanted) {
  for (int depth = 0; depth < path->length; depth++) {
    if (is_same(path->at[depth], wanted)) return true;
  }
  return false;
}

/* Return the first issuer that is valid now, or else any, so that the error names it. */
static certificate* find_issuer(const certificate* subject, certificate* among, size_t count,
                                const certificate_path* unless_in, der_time now) {
  certificate* found = NULL;
  for (size_t i = 0; i < count; i++) {
    certificate* const each = &among[i];
    if (!certificate_may_have_issued(each, subject) || (unless_in && holds(unless_in, each))) {
      continue;
    }
    if (each->not_before <= now && now < each->not_after) return each;
    found = each;
  }
  return found;
}

const char* path_build(certificate_path* path, const pynq_ecc_trust* trust, certificate* sent,
                       size_t count, der_time now) {
  *path = (certificate_path){.at = {sent}, .length = 1, .first_trusted = PYNQ_ECC_LONGEST_PATH};
  for (;;) {
    const int top = path->length - 1;
    const certificate* const last = path->at[top];
    const bool is_trusted = top >= path->first_trusted;
    if (is_trusted && last->is_self_signed) return NULL;
    certificate* issuer = find_issuer(last, trust->authorities, trust->authority_count, NULL, now);
    if (last->is_self_signed) {
      if (issuer == NULL || !is_same(issuer, last)) return "it is self-signed, and not in ca";
      path->at[top] = issuer;
      path->first_trusted = top;
      return NULL;
    }
    if (is_trusted && issuer == NULL) return "it is no root, and its issuer is not in ca: add that";
    if (!is_trusted && issuer != NULL) path->first_trusted = top + 1;
    if (issuer == NULL) issuer = find_issuer(last, sent, count, path, now);
    if (issuer == NULL) return "its issuer is not in ca, and the peer did not send it";
    if (path->length == PYNQ_ECC_LONGEST_PATH) return "the chain is too long";
    path->at[path->length++] = issuer;
  }
}
