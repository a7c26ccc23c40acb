// What an operator needs to know of each type that it takes.
#pragma once

#include <stdint.h>

namespace open_ap {

template <int kWidth, bool kSigned>
class Integer;
template <class Whole>
class Range;
template <class Whole>
class Bit;
template <class High, class Low>
class Concatenation;

// The kernels have no standard library.
template <bool kCondition, class Type>
struct EnableIf {};
template <class Type>
struct EnableIf<true, Type> {
  using Result = Type;
};
template <bool kCondition, class Type = int>
using If = typename EnableIf<kCondition, Type>::Result;

template <bool kCondition, class Then, class Else>
struct Conditional {
  using Result = Else;
};
template <class Then, class Else>
struct Conditional<true, Then, Else> {
  using Result = Then;
};
template <bool kCondition, class Then, class Else>
using Choice = typename Conditional<kCondition, Then, Else>::Result;

constexpr int larger(int a, int b) {
  return a > b ? a : b;
}
constexpr int smaller(int a, int b) {
  return a < b ? a : b;
}

enum class Kind { kOther, kOtherNumber, kNative, kInteger, kRange, kBit, kConcatenation };

template <Kind kItsKind, int kItsWidth, bool kIsSigned>
struct Describe {
  static constexpr Kind kKind = kItsKind;
  static constexpr int kWidth = kItsWidth;
  static constexpr bool kSigned = kIsSigned;
  static constexpr bool kIsNative = kKind == Kind::kNative;
  static constexpr bool kIsOurs = kKind >= Kind::kInteger;
  using Value = Integer<kItsWidth, kIsSigned>;
};

// Another number is a float, a 128-bit integer, or a class that converts to a number.
template <class Type, class = int>
struct Operand
    : Describe<__is_convertible(Type, long) ? Kind::kOtherNumber : Kind::kOther, 1, false> {};

template <class Type>
struct Operand<Type, If<__is_integral(Type) && sizeof(Type) <= 8>>
    : Describe<Kind::kNative, __is_same(__remove_cv(Type), bool) ? 1 : 8 * sizeof(Type),
               __is_signed(Type)> {};

// An enumerator counts as the integer that it is promoted to.
template <class Type>
struct Operand<Type, If<__is_enum(Type) && !__is_scoped_enum(Type)>> : Operand<decltype(+Type())> {
};

template <int kWidth, bool kSigned>
struct Operand<Integer<kWidth, kSigned>> : Describe<Kind::kInteger, kWidth, kSigned> {};

// Its bounds need not be constants, so a range is as wide as the whole.
template <class Whole>
struct Operand<Range<Whole>> : Describe<Kind::kRange, Whole::width, false> {};

template <class Whole>
struct Operand<Bit<Whole>> : Describe<Kind::kBit, 1, false> {};

template <class Type>
using OperandOf = Operand<__remove_cvref(Type)>;

template <class High, class Low>
struct Operand<Concatenation<High, Low>>
    : Describe<Kind::kConcatenation, OperandOf<High>::kWidth + OperandOf<Low>::kWidth, false> {};

template <class Type>
using IfOperand = If<OperandOf<Type>::kIsNative || OperandOf<Type>::kIsOurs>;

}  // namespace open_ap
