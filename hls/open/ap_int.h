// The part of AMD's ap_uint that the kernels use, for builds without AMD's tools.
//
// A value is one native integer of the compiler, so the lowering sees it whole. Values of up to 64
// bits do their arithmetic as uint64_t, which equals AMD's widened result as long as that fits;
// wider ones have no arithmetic, so nothing can differ quietly. The tests run both headers.
#pragma once

#include <stdint.h>

template <int kWidth>
class ap_uint {
  using Bits = unsigned _BitInt(kWidth);

  // No function returns bare Bits: from 65 to 127 of them, LLVM would leave a temporary in memory.
  static ap_uint ones(int high, int low) {
    return from(Bits(~Bits(0)) >> (kWidth - 1 - (high - low)));
  }

  static ap_uint from(Bits bits) {
    ap_uint value;
    value.bits_ = bits;
    return value;
  }

  template <int kOther>
  static const Bits& same_width(const ap_uint<kOther>& other) {
    static_assert(kOther == kWidth, "bitwise operands must have one width");
    return other.bits_;
  }

  struct Range {
    ap_uint& whole;
    int high;
    int low;

    void operator=(uint64_t part) {
      const Bits mask = ones(high, low).bits_ << low;
      whole.bits_ = (whole.bits_ & ~mask) | ((Bits(part) << low) & mask);
    }
  };

  template <int kOther>
  friend class ap_uint;

  Bits bits_;

 public:
  ap_uint() = default;
  ap_uint(uint64_t value) : bits_(Bits(value)) {}
  template <int kOther>
  ap_uint(const ap_uint<kOther>& other) : bits_(Bits(other.bits_)) {}

  operator uint64_t() const {
    static_assert(kWidth <= 64, "a wide value has no arithmetic: split it into words");
    return uint64_t(bits_);
  }
  uint64_t to_uint64() const { return uint64_t(bits_); }

  bool operator[](int index) const { return ((bits_ >> index) & Bits(1)) != 0; }
  ap_uint range(int high, int low) const { return from((bits_ >> low) & ones(high, low).bits_); }
  Range range(int high, int low) { return Range{*this, high, low}; }
  bool and_reduce() const { return bits_ == Bits(~Bits(0)); }
  bool xor_reduce() const { return (__builtin_popcountg(bits_) & 1) != 0; }

  ap_uint operator~() const { return from(~bits_); }
  ap_uint operator<<(int count) const { return from(bits_ << count); }
  ap_uint operator>>(int count) const { return from(bits_ >> count); }

  template <int kOther>
  ap_uint operator&(const ap_uint<kOther>& other) const {
    return from(bits_ & same_width(other));
  }
  template <int kOther>
  ap_uint operator|(const ap_uint<kOther>& other) const {
    return from(bits_ | same_width(other));
  }
  template <int kOther>
  ap_uint operator^(const ap_uint<kOther>& other) const {
    return from(bits_ ^ same_width(other));
  }
};
