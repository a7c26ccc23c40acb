/* When to use the core, and what to do without it. With rsa.h, this is all that an adapter needs.
 *
 * An adapter begins one context. For each operation it fills in a call, offloads it, and acts on
 * the decision. Whatever it then multiplies in software, for any reason, it counts. */
#ifndef PYNQ_ECC_POLICY_H
#define PYNQ_ECC_POLICY_H

#include "backoff.h"
#include "device.h"
#include "report.h"
#include "settings.h"

/* Any thread or forked child may use it. Like its device, it lasts as long as the process, so a
 * shared object that holds one is linked with `-z nodelete`. */
typedef struct {
  pynq_ecc_settings settings;
  pynq_ecc_device device;
  pynq_ecc_report report;
  pynq_ecc_backoff backoff;
} pynq_ecc_context;

typedef enum {
  PYNQ_ECC_USE_RESULT,   /* which is in the call */
  PYNQ_ECC_COMPARE,      /* use software's result, and call pynq_ecc_report_difference() on one */
  PYNQ_ECC_USE_SOFTWARE, /* the core lacks the command, is down, or is not wanted */
  PYNQ_ECC_BAD_INPUT,    /* fail as software would, or else call pynq_ecc_dispute_refusal() */
  PYNQ_ECC_DENY,         /* fail: the core is down, and the policy forbids software */
} pynq_ecc_decision;

/* Read the PYNQ_ECC_* variables, open the core, and log which device is in use. Call it once, and
 * before a chroot or a change of user. Returns false for a bad value, or if policy `require` finds
 * no working core. The context is fit for use either way. */
bool pynq_ecc_begin(pynq_ecc_context* context, pynq_ecc_line_writer* writer);

/* Tell whether the policy sends work to the core, so that an adapter can skip preparing a call. */
bool pynq_ecc_is_enabled(const pynq_ecc_context* context);

/* While this is set, even policy `require` lets this thread do without a core that is down. */
void pynq_ecc_excuse_software(bool excused);

/* Run and count a call, in the mode of the settings. */
pynq_ecc_decision pynq_ecc_offload(pynq_ecc_context* context, pynq_ecc_call* call);

/* Software finds nothing wrong with input that the core refused, so the core is at fault. Returns
 * PYNQ_ECC_USE_SOFTWARE or PYNQ_ECC_DENY. */
pynq_ecc_decision pynq_ecc_dispute_refusal(pynq_ecc_context* context, const pynq_ecc_call* call);

/* Count and log that software's result is not the call's. */
void pynq_ecc_report_difference(pynq_ecc_context* context, const pynq_ecc_call* call);

/* The same two for rsa.h, which keeps no call: the log gets these words. */
pynq_ecc_decision pynq_ecc_report_fault(pynq_ecc_context* context, const char* cause);
void pynq_ecc_report_difference_in(pynq_ecc_context* context, const char* work, const char* on);

/* Count multiplications done in software. `offered` tells whether they were meant for the core. */
void pynq_ecc_count_software(pynq_ecc_context* context, unsigned multiplications, bool offered);

#endif
