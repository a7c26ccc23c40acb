#include "replies.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "clock.h"
#include "engine.h"
#include "options.h"
#include "passing.h"

bool send_reply(int session, const pynq_ecc_reply* reply) {
  PYNQ_ECC_MARK_PUBLIC(*reply); /* the kernel only copies it */
  return send(session, reply, reply->bytes, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

bool send_refusal(int session, unsigned outcome, const char* text) {
  pynq_ecc_reply reply = {.outcome = outcome};
  snprintf(reply.text, sizeof reply.text, "%s", text);
  reply.bytes = PYNQ_ECC_REPLY_HEADER_BYTES + strlen(reply.text);
  return send_reply(session, &reply);
}

bool send_greeting(int session, int passed) {
  pynq_ecc_reply reply = {.outcome = PYNQ_ECC_BROKER_DONE};
  pynq_ecc_greeting* const greeting = &reply.greeting;
  greeting->timeout_ms = (uint32_t)(options.timeout / PYNQ_ECC_MILLISECOND);
  greeting->has_engine = has_engine();
  snprintf(greeting->backend, sizeof greeting->backend, "%s", options.backend);
  snprintf(greeting->window, sizeof greeting->window, "%s", options.window ? options.window : "");
  return pynq_ecc_send_with(session, &reply, PYNQ_ECC_REPLY_HEADER_BYTES + sizeof *greeting,
                            passed);
}
