/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
#include "exchange.h"
#include "pynq_ecc_known_answer.h"

bool pynq_ecc_passes_known_answer_test(const pynq_ecc_host* host, pynq_ecc_call* call) {
  *call = pynq_ecc_known_call;
  if (pynq_ecc_exchange(host, call) == PYNQ_ECC_FAILED) return false;
  const uint32_t right = pynq_ecc_equal(&call->x, &pynq_ecc_known_results[0]) &
                         pynq_ecc_equal(&call->y, &pynq_ecc_known_results[1]);
  if (pynq_ecc_reveal(right)) return true;
  call->fault = PYNQ_ECC_WRONG_ANSWER;
  return false;
}
