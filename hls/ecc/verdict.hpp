// The outcomes of comparisons, and the reasons found so far to refuse the command.
#pragma once

#include "number.hpp"

namespace ecc {

constexpr uint32_t kControlFault = PYNQ_ECC_STATUS_CONTROL_FAULT & ~PYNQ_ECC_REFUSED;

struct Verdict {
  ap_uint<1 << kFlagBits> flags;
  ap_uint<kRefusals> refusals;

  void reset() { refusals = 0; }

  bool flag(unsigned index) const { return (uint32_t(flags) >> index & 1) != 0; }

  void set_flag(unsigned index, bool value) {
    flags = (uint32_t(flags) & ~(1u << index)) | uint32_t(value) << index;
  }

  void refuse(uint32_t reasons) { refusals = uint32_t(refusals) | reasons; }
  bool refused() const { return refusals != 0; }

  // Only the first reason: bad input sets off later checks too, and those depend on the secrets.
  Word status() const {
    const uint32_t reasons = refusals;
    uint32_t later = reasons << 1;  // not -reasons, which would be a carry chain
    for (int span = 1; span < kRefusals; span *= 2) later |= later << span;
    return refused() ? PYNQ_ECC_REFUSED | (reasons & ~later) : PYNQ_ECC_STATUS_OK;
  }
};

}  // namespace ecc
