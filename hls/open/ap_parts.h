// Ranges, bits and concatenations, which can be read, and assigned if the whole can.
//
// An index outside the whole is an error, as with AMD's header. Nothing here checks it.
#pragma once

#include "ap_integer.h"

namespace open_ap {

// If `high` is below `low`, the bits come in reverse order.
template <class Whole>
class Range {
  static constexpr int kWidth = Whole::width;
  using Value = Integer<kWidth, false>;
  using Bits = typename Value::Bits;

  Whole& whole_;
  const int high_, low_;

  int lowest() const { return smaller(high_, low_); }
  Value ones() const { return Value::from(Bits(~Bits(0)) >> (kWidth - length())); }

  Value in_order(const Value& part) const {
    if (high_ >= low_) return part;
    return Value::from(Bits(__builtin_elementwise_bitreverse(part.bits_)) >> (kWidth - length()));
  }

 public:
  Range(Whole& whole, int high, int low) : whole_(whole), high_(high), low_(low) {}
  Range(const Range&) = default;

  int length() const { return (high_ >= low_ ? high_ - low_ : low_ - high_) + 1; }
  Value get() const { return in_order(Value::from((whole_.bits_ >> lowest()) & ones().bits_)); }
  operator unsigned long long() const { return get(); }
  OPEN_AP_CONVERSIONS(uint64_t)

  template <class Type, IfOperand<Type> = 0>
  Range& operator=(const Type& part) {
    const Bits mask = ones().bits_ << lowest();
    whole_.bits_ = (whole_.bits_ & ~mask) | ((in_order(part).bits_ << lowest()) & mask);
    return *this;
  }
  Range& operator=(const Range& part) { return *this = part.get(); }

  // Where this is assigned to a range, AMD's header keeps only 64 bits of some concatenations.
  template <class High, class Low>
  If<(Operand<Concatenation<High, Low>>::kWidth > 64)> operator=(const Concatenation<High, Low>&) =
      delete;
};

template <class Whole>
class Bit {
  Whole& whole_;
  const int index_;

 public:
  Bit(Whole& whole, int index) : whole_(whole), index_(index) {}
  Bit(const Bit&) = default;

  int length() const { return 1; }
  bool get() const { return static_cast<const Whole&>(whole_)[index_]; }
  bool to_bool() const { return get(); }
  operator bool() const { return get(); }
  bool operator~() const { return !get(); }

  // Any value but zero sets it.
  template <class Type, If<Operand<Type>::kIsNative || Operand<Type>::kIsOurs> = 0,
            If<Operand<Type>::kKind != Kind::kConcatenation> = 0>
  Bit& operator=(const Type& value) {
    whole_.range(index_, index_) = typename Operand<Type>::Value(value).or_reduce();
    return *this;
  }
  Bit& operator=(const Bit& other) { return *this = other.get(); }
};

// Each half is a reference to a variable, or a copy of anything else.
template <class High, class Low>
class Concatenation {
  using Value = typename Operand<Concatenation>::Value;

  High high_;
  Low low_;

  template <class Half>
  static Value extended(const Half& half) {
    return Integer<Operand<Half>::kWidth, false>(half);
  }

  // A copy of a value would take an assignment, and nothing would change.
  template <class Half>
  static constexpr bool is_a_copy = !__is_reference(Half) && Operand<Half>::kKind == Kind::kInteger;

 public:
  Concatenation(High high, Low low) : high_(high), low_(low) {}
  Concatenation(const Concatenation&) = default;

  int length() const { return high_.length() + low_.length(); }
  Value get() const {
    return Value::from(extended(high_).bits_ << low_.length() | extended(low_).bits_);
  }
  operator unsigned long long() const { return get(); }

  template <class Type, IfOperand<Type> = 0>
  Concatenation& operator=(const Type& source) {
    static_assert(!is_a_copy<High> && !is_a_copy<Low>, "a half is not a variable");
    const Value value = source;
    high_ = value.range(length() - 1, low_.length()).get();
    low_ = value.range(low_.length() - 1, 0).get();
    return *this;
  }
  Concatenation& operator=(const Concatenation& other) { return *this = other.get(); }
};

}  // namespace open_ap
