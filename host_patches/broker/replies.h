/* Replying to a client. Nothing here waits: each returns false if the client has gone, or has left
 * so many replies unread that there is no room for another. */
#ifndef PYNQ_ECC_REPLIES_H
#define PYNQ_ECC_REPLIES_H

#include "broker_messages.h"

bool send_reply(int session, const pynq_ecc_reply* reply);

/* `outcome` is any but PYNQ_ECC_BROKER_DONE. */
bool send_refusal(int session, unsigned outcome, const char* text);

/* `passed` is a channel's descriptor, or -1. */
bool send_greeting(int session, int passed);

#endif
