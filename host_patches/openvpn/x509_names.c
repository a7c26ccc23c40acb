#include "x509_names.h"

#define NUMERIC_STRING 0x12
#define MOST_ATTRIBUTES 8 /* in an RDN, since comparing two takes quadratic time */
#define END_OF_TEXT UINT32_MAX

bool rdn_take_attribute(der* rdn, dn_attribute* attribute) {
  der rest = *rdn, fields;
  if (!der_take(&rest, DER_SEQUENCE, &fields) || !der_take_oid(&fields, &attribute->oid) ||
      !der_take_any(&fields, &attribute->tag, &attribute->value) || fields.len != 0) {
    return false;
  }
  *rdn = rest;
  return true;
}

/* Return the bytes in a character, or 0 if this is no type of text. */
static size_t character_size(int tag, uint8_t first) {
  switch (tag) {
    case MBEDTLS_ASN1_UTF8_STRING:
      if (first < 0x80) return 1;
      return first < 0xC0 || first >= 0xF8 ? 0 : 2u + (first >= 0xE0) + (first >= 0xF0);
    case MBEDTLS_ASN1_PRINTABLE_STRING:
    case MBEDTLS_ASN1_T61_STRING:
    case MBEDTLS_ASN1_IA5_STRING:
      return 1;
    case MBEDTLS_ASN1_BMP_STRING:
      return 2;
    case MBEDTLS_ASN1_UNIVERSAL_STRING:
      return 4;
    default:
      return 0;
  }
}

static bool is_text(int tag) {
  return character_size(tag, 0) != 0;
}

bool dn_take_character(der* text, int tag, uint32_t* character) {
  static const uint32_t least_in_utf8[] = {0, 0, 0x80, 0x800, 0x10000};
  const size_t size = text->len > 0 ? character_size(tag, text->p[0]) : 0;
  if (size == 0 || size > text->len) return false;
  const bool is_utf8 = tag == MBEDTLS_ASN1_UTF8_STRING && size > 1;
  uint32_t value = is_utf8 ? text->p[0] & (0x7Fu >> size) : text->p[0];
  for (size_t i = 1; i < size; i++) {
    if (is_utf8 && (text->p[i] & 0xC0) != 0x80) return false;
    value = is_utf8 ? value << 6 | (text->p[i] & 0x3Fu) : value << 8 | text->p[i];
  }
  const bool is_surrogate = value >= 0xD800 && value < 0xE000;
  if (is_surrogate || value > 0x10FFFF || (is_utf8 && value < least_in_utf8[size])) return false;
  *text = (der){text->p + size, text->len - size};
  *character = value;
  return true;
}

static bool value_is_valid(der value, int tag) {
  if (tag == MBEDTLS_ASN1_BIT_STRING) return value.len > 0 && value.p[0] < 8;
  if (!is_text(tag)) return tag == NUMERIC_STRING;
  for (uint32_t character; dn_take_character(&value, tag, &character);) continue;
  return value.len == 0;
}

bool rdn_is_valid(der rdn) {
  int count = 0;
  for (dn_attribute attribute; rdn_take_attribute(&rdn, &attribute); count++) {
    if (!value_is_valid(attribute.value, attribute.tag)) return false;
  }
  return rdn.len == 0 && count >= 1 && count <= MOST_ATTRIBUTES;
}

bool dn_is_valid(der name) {
  for (der rdn; der_take(&name, DER_SET, &rdn);) {
    if (!rdn_is_valid(rdn)) return false;
  }
  return name.len == 0;
}

/* Return the next character in lower case, and whether white space came before it. */
static uint32_t take_folded(dn_attribute* text, bool* follows_space) {
  *follows_space = false;
  for (uint32_t next; dn_take_character(&text->value, text->tag, &next); *follows_space = true) {
    if (next >= 'A' && next <= 'Z') return next - 'A' + 'a';
    if (next != ' ' && (next < '\t' || next > '\r')) return next;
  }
  return END_OF_TEXT;
}

static bool attributes_equal(dn_attribute a, dn_attribute b) {
  if (!der_equal(a.oid, b.oid)) return false;
  if (a.tag == b.tag && der_equal(a.value, b.value)) return true;
  if (!is_text(a.tag) || !is_text(b.tag)) return false;
  for (bool is_first = true;; is_first = false) {
    bool space_in_a, space_in_b;
    const uint32_t character = take_folded(&a, &space_in_a);
    if (character != take_folded(&b, &space_in_b)) return false;
    if (character == END_OF_TEXT) return true;
    if (space_in_a != space_in_b && !is_first) return false;
  }
}

/* The attributes may come in any order. */
bool rdn_equal(der a, der b) {
  unsigned paired = 0; /* a bit for each attribute of b */
  for (dn_attribute ours, theirs; rdn_take_attribute(&a, &ours);) {
    unsigned bit = 1;
    for (der rest = b;; bit <<= 1) {
      if (!rdn_take_attribute(&rest, &theirs)) return false;
      if (!(paired & bit) && attributes_equal(ours, theirs)) break;
    }
    paired |= bit;
  }
  for (dn_attribute theirs; rdn_take_attribute(&b, &theirs); paired >>= 1) {
    if (!(paired & 1)) return false;
  }
  return true;
}

bool dn_take_prefix(der* name, der prefix) {
  for (der wanted, found; der_take(&prefix, DER_SET, &wanted);) {
    if (!der_take(name, DER_SET, &found) || !rdn_equal(wanted, found)) return false;
  }
  return true;
}

bool dn_equal(der a, der b) {
  return der_equal(a, b) || (dn_take_prefix(&a, b) && a.len == 0);
}

static bool other_name_is_valid(der fields) {
  der oid, wrapped, value;
  int tag;
  return der_take_oid(&fields, &oid) && der_unwrap(fields, DER_CONSTRUCTED(0), &wrapped) &&
         der_take_any(&wrapped, &tag, &value) && wrapped.len == 0;
}

bool general_name_take(der* names, general_name* name) {
  der rest = *names;
  if (!der_take_any(&rest, &name->kind, &name->value)) return false;
  switch (name->kind) {
    case NAME_OTHER:
      if (!other_name_is_valid(name->value)) return false;
      break;
    case NAME_DIRECTORY:
      if (!der_unwrap(name->value, DER_SEQUENCE, &name->value)) return false;
      if (!dn_is_valid(name->value)) return false;
      break;
    case NAME_REGISTERED:
      if (!der_is_oid(name->value)) return false;
      break;
    case NAME_EMAIL:
    case NAME_DNS:
    case NAME_URI:
    case NAME_ADDRESS:
      break;
    default:
      return false;
  }
  *names = rest;
  return true;
}

bool general_names_are_valid(der names) {
  for (general_name name; general_name_take(&names, &name);) continue;
  return names.len == 0;
}

bool general_names_include(der names, general_name wanted) {
  bool (*const equal)(der, der) = wanted.kind == NAME_DIRECTORY ? dn_equal : der_equal;
  for (general_name name; general_name_take(&names, &name);) {
    if (name.kind == wanted.kind && equal(name.value, wanted.value)) return true;
  }
  return false;
}
