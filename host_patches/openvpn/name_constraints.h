/* Name constraints (RFC 5280, 4.2.1.10), whether or not they are marked critical. */
#ifndef PYNQ_ECC_NAME_CONSTRAINTS_H
#define PYNQ_ECC_NAME_CONSTRAINTS_H

#include "certificate.h"

/* Return NULL, or why `subject` may not stand anywhere below `authority`. */
const char* name_constraints_check(const certificate* authority, const certificate* subject,
                                   bool is_leaf);

#endif
