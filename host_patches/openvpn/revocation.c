#include "revocation.h"

#include "crl.h"
#include "pynq_ecc_stock.h"
#include "x509_names.h"

#define REPLACE_IT ": replace it in crl-verify"

static const char REVOKED[] = "certificate revoked";

/* What makes one CRL better than another, from least to most important. */
enum { FROM_THE_ISSUER = 1, CURRENT = 2, IN_SCOPE = 4, UNDERSTOOD = 8 };

typedef struct {
  crl* list;
  const certificate* signer; /* NULL if the CRL is of another CA */
  int rank;
  bool is_for_some_reasons; /* by the certificate's own distribution point */
} candidate;

static bool is_absent(point_name name) {
  return name.full.p == NULL && name.relative.p == NULL;
}

static bool includes_relative(der names, der issuer, der relative) {
  der last;
  for (general_name name; general_name_take(&names, &name);) {
    if (name.kind == NAME_DIRECTORY && dn_take_prefix(&name.value, issuer) &&
        der_unwrap(name.value, DER_SET, &last) && rdn_equal(last, relative)) {
      return true;
    }
  }
  return false;
}

static bool points_meet(point_name a, point_name b, der issuer) {
  if (is_absent(a) || is_absent(b)) return true;
  if (a.relative.p && b.relative.p) return rdn_equal(a.relative, b.relative);
  if (a.relative.p) return includes_relative(b.full, issuer, a.relative);
  if (b.relative.p) return includes_relative(a.full, issuer, b.relative);
  for (general_name name; general_name_take(&a.full, &name);) {
    if (general_names_include(b.full, name)) return true;
  }
  return false;
}

/* RFC 5280, 6.3.3 (b). */
static bool covers(const crl* list, const certificate* subject, bool* is_for_some_reasons) {
  if (list->only_attributes || (subject->is_ca ? list->only_leaves : list->only_cas)) return false;
  const general_name issuer = {NAME_DIRECTORY, list->issuer};
  der points = subject->distribution_points;
  for (distribution_point point; distribution_point_take(&points, &point);) {
    if ((!point.crl_issuers.p || general_names_include(point.crl_issuers, issuer)) &&
        points_meet(point.name, list->point, list->issuer)) {
      *is_for_some_reasons = point.has_reasons;
      return true;
    }
  }
  return is_absent(list->point);
}

static candidate consider(crl* list, certificate* const* path, int length, der_time now) {
  candidate found = {.list = list};
  if (list->is_indirect || !dn_equal(list->issuer, path[0]->issuer)) return found;
  /* After a CA has changed its key, the old one stands further up the path under the same name. */
  const int issuer = length > 1 ? 1 : 0;
  for (int i = issuer; i < length && found.signer == NULL; i++) {
    const bool has_the_name = i == issuer || dn_equal(list->issuer, path[i]->subject);
    if (has_the_name && authority_key_fits(&list->authority, path[i])) found.signer = path[i];
  }
  if (found.signer == path[issuer]) found.rank |= FROM_THE_ISSUER;
  if (list->this_update <= now && now < list->next_update) found.rank |= CURRENT;
  if (covers(list, path[0], &found.is_for_some_reasons)) found.rank |= IN_SCOPE;
  if (!list->has_unknown_critical_extension) found.rank |= UNDERSTOOD;
  return found;
}

static bool is_eligible(const candidate* found) {
  return found->signer != NULL && !found->list->only_some_reasons;
}

static bool is_better(const candidate* a, const candidate* b) {
  return a->rank != b->rank ? a->rank > b->rank : a->list->this_update > b->list->this_update;
}

static const char* consult(const pynq_ecc_trust* trust, const candidate* found,
                           const certificate* subject) {
  crl* const list = found->list;
  if (!(found->signer->key_usage & MBEDTLS_X509_KU_CRL_SIGN)) {
    return "the key usage of its CA does not allow the CRL in crl-verify: issue the CA with "
           "cRLSign";
  }
  if (!(found->rank & IN_SCOPE)) {
    return "the issuing distribution point of its CA's CRL leaves it out: add the CRL that covers "
           "it to crl-verify";
  }
  if (!(found->rank & CURRENT)) {
    return "CRL has expired, or is not yet valid" REPLACE_IT ", or set the clock";
  }
  if (!(found->rank & UNDERSTOOD))
    return "its CA's CRL has an unknown critical extension" REPLACE_IT;
  if (list->signed_part.scheme == MBEDTLS_PK_NONE) {
    return "mbedTLS lacks the algorithm of its CA's CRL: " PYNQ_ECC_USE_PROVIDER;
  }
  if (!crl_is_signed_by(list, found->signer))
    return "the signature of its CA's CRL is wrong" REPLACE_IT;
  if (crl_has(list, (crl_entry){subject->serial, false})) return REVOKED;
  return strength_check_suite_b(trust, &list->signed_part, found->signer);
}

/* OpenSSL reads one CRL even where that tells only part: a delta CRL without its base, or the base
 * without a CRL for some reasons. A revocation in the part that it leaves out counts here. */
static bool adds_a_revocation(const candidate* other, const candidate* best, der serial) {
  const bool is_superseded = best->list != NULL && !best->list->is_delta &&
                             !other->list->is_delta && !other->list->only_some_reasons;
  const bool is_released = best->list != NULL && crl_has(best->list, (crl_entry){serial, true});
  return !is_superseded && !is_released && (other->rank & IN_SCOPE) && (other->rank & CURRENT) &&
         crl_has(other->list, (crl_entry){serial, false}) &&
         crl_is_signed_by(other->list, other->signer);
}

const char* revocation_check(const pynq_ecc_trust* trust, certificate* const* path, int length,
                             der_time now, bool* has_crl) {
  candidate best = {0};
  for (crl* list = trust->crls; list != NULL; list = list->next) {
    const candidate found = consider(list, path, length, now);
    if (is_eligible(&found) && (best.list == NULL || is_better(&found, &best))) best = found;
  }
  *has_crl = best.list != NULL;
  for (crl* list = trust->crls; list != NULL; list = list->next) {
    const candidate found = consider(list, path, length, now);
    /* OpenSSL may take any that is as good as the best, and goes on if reasons are left over. */
    if (is_eligible(&found) && (!is_better(&best, &found) || best.is_for_some_reasons)) {
      const char* const error = consult(trust, &found, path[0]);
      if (error) return error;
    } else if (found.signer != NULL && adds_a_revocation(&found, &best, path[0]->serial)) {
      return REVOKED;
    }
  }
  return NULL;
}
