// The operators. Where AMD's header has none for two operands, these have none either, and both
// are converted to C's integers. Where its value is plainly an accident, the operator is deleted.
#pragma once

#include "ap_parts.h"

namespace open_ap {

// The widths and signs of results, which hold every value.
template <class A, class B>
struct Results {
  static constexpr int kA = Operand<A>::kWidth, kB = Operand<B>::kWidth;
  static constexpr bool kSignedA = Operand<A>::kSigned, kSignedB = Operand<B>::kSigned;
  static constexpr bool kSigned = kSignedA || kSignedB;
  static constexpr int kCommon = larger(kA + (kSignedB && !kSignedA), kB + (kSignedA && !kSignedB));

  using Logic = Integer<kCommon, kSigned>;
  using Sum = Integer<kCommon + 1, kSigned>;
  using Difference = Integer<kCommon + 1, true>;
  using Product = Integer<kA + kB, kSigned>;
  using Quotient = Integer<kA + kSignedB, kSigned>;
  using Remainder = Integer<smaller(kA, kB + (kSignedA && !kSignedB)), kSignedA>;

  // As in C, a negative operand counts as a large one beside an unsigned one that is wider.
  static constexpr bool kDividesSigned = kA == kB ? kSigned : kA > kB ? kSignedA : kSignedB;
  // A comparison does so too, from 32 bits on, and also if the widths are equal.
  static constexpr bool kComparesSigned =
      kSignedA == kSignedB ? kSigned : larger(kA, kB) < 32 || (kSignedA ? kA > kB : kB > kA);
  static constexpr int kRoom = larger(kA, kB) + kSigned;
  // Both are extended to this width, and then equal if their bits are.
  static constexpr int kEqualBits = larger(larger(kA, kB), kA == kB ? 64 : 32);
};

template <class Type>
constexpr bool is(Kind kind) {
  return OperandOf<Type>::kKind == kind;
}

template <class Type>
constexpr bool has_own_length = is<Type>(Kind::kRange) || is<Type>(Kind::kConcatenation);

template <class Type>
constexpr bool is_range_of_signed = false;
template <int kWidth>
constexpr bool is_range_of_signed<Range<Integer<kWidth, true>>> = true;
template <int kWidth>
constexpr bool is_range_of_signed<Range<const Integer<kWidth, true>>> = true;

enum class Rule { kOfC, kOfAmd, kRefused };
enum class Group { kArithmetic, kDivision, kShift, kComparison };

template <class A, class B>
constexpr Rule rule_for(Group group) {
  if (!Operand<A>::kIsOurs && !Operand<B>::kIsOurs) return Rule::kOfC;
  if (is<A>(Kind::kOther) || is<B>(Kind::kOther)) return Rule::kOfC;
  if (is<A>(Kind::kOtherNumber) || is<B>(Kind::kOtherNumber)) return Rule::kRefused;
  const bool compares = group == Group::kComparison;
  const bool has_integer = is<A>(Kind::kInteger) || is<B>(Kind::kInteger);
  const bool has_range = is<A>(Kind::kRange) || is<B>(Kind::kRange);

  if (is<A>(Kind::kConcatenation) || is<B>(Kind::kConcatenation)) {
    if (compares && (has_integer || Operand<B>::kIsNative)) return Rule::kOfAmd;
    if (group == Group::kShift && Operand<B>::kIsNative) return Rule::kOfAmd;
    return Operand<A>::kIsNative || Operand<B>::kIsNative ? Rule::kOfC : Rule::kRefused;
  }
  if (!has_integer && !has_range) return Rule::kOfC;
  // AMD's header would take a negative dividend as some large number.
  if (group == Group::kDivision && Operand<A>::kSigned && !Results<A, B>::kDividesSigned) {
    return Rule::kRefused;
  }
  if (has_range && (is<A>(Kind::kBit) || is<B>(Kind::kBit))) return Rule::kRefused;
  if (Operand<A>::kIsNative && has_range) return compares ? Rule::kOfC : Rule::kOfAmd;
  if (Operand<A>::kIsNative && group == Group::kShift) return Rule::kOfC;
  // AMD's quotient would be cut to the width of the divisor.
  if (Operand<A>::kIsNative && group == Group::kDivision) return Rule::kRefused;
  // AMD's result would have the sign of the whole, which the range does not have.
  if (has_integer && !compares && (is_range_of_signed<A> || is_range_of_signed<B>)) {
    return Rule::kRefused;
  }
  return Rule::kOfAmd;
}

template <class A, class B, Group kGroup, Rule kRule>
using IfRule = If<rule_for<A, B>(kGroup) == kRule>;

// Optimised by itself, an operator would take a form that suits a processor: a == b would become
// a ^ b == 0, under a mask.
#define OPEN_AP_INLINE __attribute__((always_inline)) inline

// Declares both forms of an operator, and is followed by the body of the one that exists.
#define OPEN_AP_OPERATOR(symbol, group)                                       \
  template <class A, class B, IfRule<A, B, Group::group, Rule::kRefused> = 0> \
  void operator symbol(const A&, const B&) = delete;                          \
  template <class A, class B, IfRule<A, B, Group::group, Rule::kOfAmd> = 0>   \
  OPEN_AP_INLINE auto operator symbol(const A& a, const B& b)

#define OPEN_AP_ARITHMETIC(symbol, Result)                    \
  OPEN_AP_OPERATOR(symbol, kArithmetic) {                     \
    using Value = typename Results<A, B>::Result;             \
    return Value::from(Value(a).bits_ symbol Value(b).bits_); \
  }

OPEN_AP_ARITHMETIC(+, Sum)
OPEN_AP_ARITHMETIC(-, Difference)
OPEN_AP_ARITHMETIC(*, Product)
OPEN_AP_ARITHMETIC(&, Logic)
OPEN_AP_ARITHMETIC(|, Logic)
OPEN_AP_ARITHMETIC(^, Logic)

// The compiler has no signed integer of one bit.
template <int kWidth, bool kSigned>
using NativeOf = Choice<kSigned, signed _BitInt(larger(kWidth, 2)), unsigned _BitInt(kWidth)>;

#define OPEN_AP_DIVISION(symbol, Result, is_signed)                                                \
  OPEN_AP_OPERATOR(symbol, kDivision) {                                                            \
    using Rules = Results<A, B>;                                                                   \
    using Value = Integer<Rules::kRoom, is_signed>;                                                \
    using Native = NativeOf<Rules::kRoom, is_signed>;                                              \
    return                                                                                         \
        typename Rules::Result(Value::from(Native(Value(a).bits_) symbol Native(Value(b).bits_))); \
  }

OPEN_AP_DIVISION(/, Quotient, Rules::kDividesSigned)
OPEN_AP_DIVISION(%, Remainder, (Rules::kDividesSigned && Rules::kSignedA))

template <class A, class B>
OPEN_AP_INLINE bool is_less(const A& a, const B& b) {
  using Rules = Results<A, B>;
  using Value = Integer<Rules::kRoom, false>;
  using Native = NativeOf<Rules::kRoom, Rules::kComparesSigned>;
  return Native(Value(a).bits_) < Native(Value(b).bits_);
}

template <class A, class B>
OPEN_AP_INLINE bool is_equal(const A& a, const B& b) {
  using Value = Integer<Results<A, B>::kEqualBits, false>;
  return Value(a).bits_ == Value(b).bits_;
}

OPEN_AP_OPERATOR(==, kComparison) {
  return is_equal(a, b);
}
OPEN_AP_OPERATOR(!=, kComparison) {
  return !is_equal(a, b);
}
OPEN_AP_OPERATOR(<, kComparison) {
  return is_less(a, b);
}
OPEN_AP_OPERATOR(>, kComparison) {
  return is_less(b, a);
}
OPEN_AP_OPERATOR(<=, kComparison) {
  return !is_less(b, a);
}
OPEN_AP_OPERATOR(>=, kComparison) {
  return !is_less(a, b);
}

// A shift keeps its operand's width. A negative count shifts the other way.
template <int kWidth, bool kSigned>
Integer<kWidth, kSigned> shifted(const Integer<kWidth, kSigned>& value, bool left, uint64_t count) {
  using Value = Integer<kWidth, kSigned>;
  using Wider = Integer<larger(kWidth, 1 + kSigned), kSigned>;
  const auto native = NativeOf<kWidth, kSigned>(Wider(value).bits_);
  if (count >= kWidth) return Value::from(!left && kSigned && value[kWidth - 1] ? -1 : 0);
  return Value::from(left ? value.bits_ << count : typename Value::Bits(native >> count));
}

template <class A, class B>
auto shift(const A& a, bool left, const B& given) {
  using Count = Choice<is<A>(Kind::kConcatenation), Integer<32, true>, typename Operand<B>::Value>;
  const Count b = given;
  const bool is_negative = Operand<Count>::kSigned && b < 0;
  const uint64_t count = Integer<64, false>(b);
  const uint64_t distance = is_negative ? -count : count;
  const bool is_whole = Operand<B>::kIsNative && !is<A>(Kind::kRange);
  return shifted(typename Operand<A>::Value(a), left != is_negative,
                 is_whole ? distance : uint32_t(distance));
}

OPEN_AP_OPERATOR(<<, kShift) {
  return shift(a, true, b);
}
OPEN_AP_OPERATOR(>>, kShift) {
  return shift(a, false, b);
}

// AMD's compound assignments take a range or a concatenation as a C integer of 64 bits. A range
// that has a name they take whole, and here it does not compile.
template <class Type>
using Assigned = Choice<has_own_length<Type>, Integer<64, false>, typename OperandOf<Type>::Value>;

#define OPEN_AP_ASSIGNMENT(symbol)                                                    \
  template <int kWidth, bool kSigned, class B, IfOperand<B> = 0,                      \
            If<!(__is_reference(B) && is<B>(Kind::kRange))> = 0>                      \
  auto operator symbol## =                                                            \
      (Integer<kWidth, kSigned> & a, B && b)->decltype(a = a symbol Assigned<B>(b)) { \
    return a = a symbol Assigned<B>(b);                                               \
  }

OPEN_AP_ASSIGNMENT(+)
OPEN_AP_ASSIGNMENT(-)
OPEN_AP_ASSIGNMENT(*)
OPEN_AP_ASSIGNMENT(/)
OPEN_AP_ASSIGNMENT(%)
OPEN_AP_ASSIGNMENT(&)
OPEN_AP_ASSIGNMENT(|)
OPEN_AP_ASSIGNMENT(^)
OPEN_AP_ASSIGNMENT(<<)
OPEN_AP_ASSIGNMENT(>>)

template <class Type>
using Half = Choice<is<Type>(Kind::kInteger), Choice<__is_reference(Type), Type, __remove_cv(Type)>,
                    __remove_cvref(Type)>;

// After a bit, AMD's header would refer to a copy of a constant or a result that no longer exists.
template <class A, class B>
constexpr bool dangles =
    is<A>(Kind::kBit) && is<B>(Kind::kInteger) && !__is_same(B, __remove_cvref(B)&);

template <class A, class B, If<dangles<A, B>> = 0>
void operator,(A&&, B&&) = delete;

template <class A, class B,
          If<OperandOf<A>::kIsOurs && OperandOf<B>::kIsOurs && !dangles<A, B>> = 0>
Concatenation<Half<A>, Half<B>> operator,(A&& high, B&& low) {
  return {high, low};
}

// A C integer takes part with all its bits, and the result is a value. But beside a range or a
// concatenation, AMD's header would extend its sign.
template <class A, class B>
constexpr Rule rule_for_comma() {
  const bool is_mixed = (Operand<A>::kIsNative && Operand<B>::kIsOurs) ||
                        (Operand<A>::kIsOurs && Operand<B>::kIsNative);
  if (!is_mixed) return Rule::kOfC;
  const bool is_signed = Operand<A>::kSigned || Operand<B>::kSigned;
  return is_signed && (has_own_length<A> || has_own_length<B>) ? Rule::kRefused : Rule::kOfAmd;
}

template <class A, class B, If<rule_for_comma<A, B>() == Rule::kRefused> = 0>
void operator,(const A&, const B&) = delete;

template <class A, class B, If<rule_for_comma<A, B>() == Rule::kOfAmd> = 0>
auto operator,(const A& high, const B& low) {
  using High = Choice<Operand<A>::kIsNative, typename Operand<A>::Value, A>;
  using Low = Choice<Operand<B>::kIsNative, typename Operand<B>::Value, B>;
  return Concatenation<High, Low>(high, low).get();
}

}  // namespace open_ap
