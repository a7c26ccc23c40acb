/* Read PEM as OpenSSL does. Text between the blocks is skipped, and a block counts only if its
 * BEGIN starts a line, so that one which was commented out stays out. */
#ifndef PYNQ_ECC_PEM_H
#define PYNQ_ECC_PEM_H

#include "der.h"

typedef enum { PEM_CERTIFICATE, PEM_TRUSTED_CERTIFICATE, PEM_CRL, PEM_OTHER } pem_kind;

/* These return NULL, or an error that ends the reading. Other kinds of block are not decoded. */
typedef const char* pem_visitor(void* context, pem_kind kind, der data);
const char* pem_read(const char* source, bool is_inline, pem_visitor* visit, void* context);

#endif
