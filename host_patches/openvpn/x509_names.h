/* X.509's distinguished names and general names. A distinguished name is given as the contents of
 * its SEQUENCE, and a relative one (an RDN) as the contents of its SET. */
#ifndef PYNQ_ECC_X509_NAMES_H
#define PYNQ_ECC_X509_NAMES_H

#include "der.h"

typedef struct {
  der oid, value;
  int tag;
} dn_attribute;

bool rdn_take_attribute(der* rdn, dn_attribute* attribute);

/* Take one character off a string of the ASN.1 type `tag`. */
bool dn_take_character(der* text, int tag, uint32_t* character);

bool rdn_is_valid(der rdn);
bool dn_is_valid(der name);

/* These take valid names. As in OpenSSL, the type of a string, the case of ASCII letters and the
 * amount of white space make no difference. */
bool rdn_equal(der a, der b);
bool dn_equal(der a, der b);
bool dn_take_prefix(der* name, der prefix);

enum {
  NAME_OTHER = DER_CONSTRUCTED(0),
  NAME_EMAIL = DER_PRIMITIVE(1),
  NAME_DNS = DER_PRIMITIVE(2),
  NAME_DIRECTORY = DER_CONSTRUCTED(4),
  NAME_URI = DER_PRIMITIVE(6),
  NAME_ADDRESS = DER_PRIMITIVE(7),
  NAME_REGISTERED = DER_PRIMITIVE(8),
};

typedef struct {
  int kind;
  der value;
} general_name;

/* Fails on a name that is not valid, and on X.400 and EDI names. */
bool general_name_take(der* names, general_name* name);
bool general_names_are_valid(der names);
bool general_names_include(der names, general_name wanted);

#endif
