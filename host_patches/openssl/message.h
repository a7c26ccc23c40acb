/* One AEAD message at a time, on the packet engine if it comes in one piece.
 *
 * OpenSSL's callers stream: each piece of text must be answered at once, before it is known whether
 * it is the last. So the first piece is sealed as if it were, and a copy is kept. The answer's text
 * is right whatever follows. If anything but the end does follow, the default provider's cipher
 * is given the copy, and goes on from there. */
#ifndef PYNQ_ECC_MESSAGE_H
#define PYNQ_ECC_MESSAGE_H

#include "offers.h"
#include "packets.h"

typedef enum {
  PYNQ_ECC_IN_SOFTWARE, /* which has been told everything */
  PYNQ_ECC_GATHERING,   /* associated data, after a new nonce */
  PYNQ_ECC_ANSWERED,    /* the engine has done one piece of text */
  PYNQ_ECC_FINISHED,    /* and that was the only one */
  PYNQ_ECC_BROKEN,      /* all fails until the next nonce */
} pynq_ecc_stage;

typedef struct {
  const pynq_ecc_table* table;
  void* software; /* it always has the key, the nonce and the parameters */
  unsigned cipher;
  pynq_ecc_stage stage;
  bool opens, has_key;
  bool is_special; /* for good: it has had a parameter that changes how it works */
  bool is_checked; /* under policy `check`, while `engines_tag` should be software's too */
  uint8_t key[32], nonce[PYNQ_ECC_CIPHER_NONCE_BYTES], associated[64];
  uint8_t engines_tag[PYNQ_ECC_CIPHER_TAG_BYTES], given_tag[PYNQ_ECC_CIPHER_TAG_BYTES];
  size_t associated_bytes, given_tag_bytes, text_bytes, text_room;
  uint8_t* text; /* the copy */
} pynq_ecc_message;

#define PYNQ_ECC_CIPHER(self, name, id) PYNQ_ECC_SOFTWARE((self)->table, cipher_##name, CIPHER_##id)

/* Tell software all that it has missed, and leave the rest of the message to it. */
bool pynq_ecc_catch_up(pynq_ecc_message* self);

OSSL_FUNC_cipher_update_fn pynq_ecc_update_message;
OSSL_FUNC_cipher_final_fn pynq_ecc_finish_message;

#endif
