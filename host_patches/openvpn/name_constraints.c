#include "name_constraints.h"

#include <mbedtls/oid.h>
#include <string.h>
#include <strings.h>

#include "pynq_ecc_stock.h"
#include "x509_names.h"

#define OID_UTF8_MAILBOX MBEDTLS_OID_PKIX "\x08\x09"
#define LONGEST_COMMON_NAME 256

static const char BROKEN[] = "one of its names breaks the name constraints of a CA above it";
static const char UNCHECKED[] =
    "this build cannot hold one of its names to the name constraints of a CA above it: issue it "
    "without that name, or " PYNQ_ECC_USE_PROVIDER;

typedef enum { OUTSIDE, INSIDE, UNDECIDED } placement;

static placement inside_if(bool condition) {
  return condition ? INSIDE : OUTSIDE;
}

static bool has(der text, char character) {
  return text.len > 0 && memchr(text.p, character, text.len) != NULL;
}

static der after(der text, const uint8_t* position) {
  return (der){position + 1, (size_t)(text.p + text.len - position) - 1};
}

static der before(der text, const uint8_t* position) {
  return (der){text.p, (size_t)(position - text.p)};
}

static bool ends_with(der text, der end) {
  return text.len >= end.len &&
         strncasecmp((const char*)text.p + text.len - end.len, (const char*)end.p, end.len) == 0;
}

/* A base that starts with a dot stands for the hosts below it, and any other for one host. */
static bool host_is_in(der host, der base) {
  const bool is_domain = base.len > 0 && base.p[0] == '.';
  return (is_domain ? host.len > base.len : host.len == base.len) && ends_with(host, base);
}

static placement place_dns(der name, der base) {
  if (base.len == 0) return INSIDE;
  if (!ends_with(name, base)) return OUTSIDE;
  return inside_if(name.len == base.len || base.p[0] == '.' ||
                   name.p[name.len - base.len - 1] == '.');
}

static placement place_email(der name, der base) {
  const uint8_t* const at = memrchr(name.p, '@', name.len);
  const uint8_t* const at_in_base = memrchr(base.p, '@', base.len);
  if (at == NULL) return UNDECIDED;
  const der host = after(name, at);
  if (at_in_base == NULL) {
    return inside_if(host_is_in(host, base) || (host.len == base.len && ends_with(host, base)));
  }
  const der mailbox = before(base, at_in_base), wanted = after(base, at_in_base);
  return inside_if((mailbox.len == 0 || der_equal(mailbox, before(name, at))) &&
                   host.len == wanted.len && ends_with(host, wanted));
}

/* Only scheme://host[:port][/path] is decided. OpenSSL's versions find the host of anything else,
 * such as a path with a colon, in different places. */
static placement place_uri(der name, der base) {
  const uint8_t* const colon = memchr(name.p, ':', name.len);
  if (colon == NULL) return UNDECIDED;
  der host = after(name, colon);
  if (host.len < 2 || memcmp(host.p, "//", 2) != 0) return UNDECIDED;
  host = after(host, host.p + 1);
  if (has(host, '@')) return UNDECIDED;
  const uint8_t* end = memchr(host.p, ':', host.len);
  if (end == NULL) end = memchr(host.p, '/', host.len);
  if (end != NULL) host = before(host, end);
  for (const char* odd = "/?#["; *odd != '\0'; odd++) {
    if (has(host, *odd)) return UNDECIDED;
  }
  return host.len == 0 ? UNDECIDED : inside_if(host_is_in(host, base));
}

/* The base is an address and then a mask. */
static placement place_address(der name, der base) {
  if ((name.len != 4 && name.len != 16) || (base.len != 8 && base.len != 32)) return UNDECIDED;
  if (base.len != 2 * name.len) return OUTSIDE;
  for (size_t i = 0; i < name.len; i++) {
    if ((name.p[i] ^ base.p[i]) & base.p[name.len + i]) return OUTSIDE;
  }
  return INSIDE;
}

static placement place(general_name name, der base) {
  if (name.kind == NAME_DIRECTORY) return inside_if(dn_take_prefix(&name.value, base));
  if (name.kind == NAME_ADDRESS) return place_address(name.value, base);
  if (has(name.value, '\0') || has(base, '\0')) return UNDECIDED;
  if (name.kind == NAME_DNS) return place_dns(name.value, base);
  if (name.kind == NAME_EMAIL) return place_email(name.value, base);
  return name.kind == NAME_URI ? place_uri(name.value, base) : UNDECIDED;
}

static der type_of_other(general_name name) {
  der oid = {0};
  der_take_oid(&name.value, &oid);
  return oid;
}

static bool applies(general_name base, general_name name) {
  if (name.kind != NAME_OTHER) return base.kind == name.kind;
  if (base.kind == NAME_EMAIL) return der_equal(type_of_other(name), DER(OID_UTF8_MAILBOX));
  return base.kind == NAME_OTHER && der_equal(type_of_other(base), type_of_other(name));
}

/* Return `otherwise` if no subtree is of the name's kind. */
static placement place_among(general_name name, der subtrees, placement otherwise) {
  placement result = otherwise;
  bool is_inside = false;
  general_name base;
  for (der fields; der_take(&subtrees, DER_SEQUENCE, &fields);) {
    if (!general_name_take(&fields, &base)) return UNDECIDED;
    if (!applies(base, name)) continue;
    const bool has_distances = fields.len != 0 && !der_equal(fields, DER("\x80\x01\x00"));
    const placement here = has_distances ? UNDECIDED : place(name, base.value);
    if (here == UNDECIDED) return UNDECIDED;
    is_inside |= here == INSIDE;
    result = inside_if(is_inside);
  }
  return result;
}

static const char* check_name(const certificate* authority, general_name name) {
  const placement permitted = place_among(name, authority->permitted, INSIDE);
  const placement excluded = place_among(name, authority->excluded, OUTSIDE);
  if (permitted == OUTSIDE || excluded == INSIDE) return BROKEN;
  return permitted == UNDECIDED || excluded == UNDECIDED ? UNCHECKED : NULL;
}

/* Two or more labels of letters, digits, "_" and inner "-". */
static bool is_like_a_host(const char* text) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  for (int labels = 1;; labels++) {
    const size_t length = strspn(text, allowed);
    if (length == 0 || text[0] == '-' || text[length - 1] == '-') return false;
    text += length;
    if (*text++ != '.') return text[-1] == '\0' && labels > 1;
  }
}

static const char* check_common_name(const certificate* authority, dn_attribute attribute) {
  char text[LONGEST_COMMON_NAME + 1];
  size_t length = 0;
  for (uint32_t character; dn_take_character(&attribute.value, attribute.tag, &character);) {
    if (character == 0 || length == LONGEST_COMMON_NAME) return UNCHECKED;
    text[length++] = character < 0x80 ? (char)character : '?';
  }
  if (attribute.value.len != 0) return UNCHECKED;
  text[length] = '\0';
  const general_name host = {NAME_DNS, {(const uint8_t*)text, length}};
  return is_like_a_host(text) ? check_name(authority, host) : NULL;
}

static const char* check_subject(const certificate* authority, der subject, bool names_a_host) {
  if (subject.len == 0) return NULL;
  const char* error = check_name(authority, (general_name){NAME_DIRECTORY, subject});
  for (der rdn; der_take(&subject, DER_SET, &rdn);) {
    for (dn_attribute attribute; !error && rdn_take_attribute(&rdn, &attribute);) {
      if (der_equal(attribute.oid, DER(MBEDTLS_OID_PKCS9_EMAIL))) {
        const general_name email = {NAME_EMAIL, attribute.value};
        error = attribute.tag == MBEDTLS_ASN1_IA5_STRING ? check_name(authority, email) : UNCHECKED;
      } else if (names_a_host && der_equal(attribute.oid, DER(MBEDTLS_OID_AT_CN))) {
        error = check_common_name(authority, attribute);
      }
    }
  }
  return error;
}

const char* name_constraints_check(const certificate* authority, const certificate* subject,
                                   bool is_leaf) {
  if (!authority->has_name_constraints || (subject->is_self_issued && !is_leaf)) return NULL;
  bool has_dns_name = false;
  der names = subject->alternative_names;
  for (general_name name; general_name_take(&names, &name);) {
    const char* const error = check_name(authority, name);
    if (error) return error;
    has_dns_name |= name.kind == NAME_DNS;
  }
  /* OpenSSL takes the common name of a leaf without DNS names for one, if it looks like one. */
  return check_subject(authority, subject->subject, is_leaf && !has_dns_name);
}
