// Prints the value of each case for each set of operands, or that the case does not compile.
// The generated source declares `Operands` and `run_cases`.
#include <ap_int.h>
#include <stdint.h>
#include <stdio.h>

enum Plain { kFive = 5 };
enum Negative { kMinusThree = -3 };

constexpr int kShownBits = 640;

template <class Type>
auto bits_in(const Type& value, int) -> decltype(value.length()) {
  return value.length();
}

template <class Type>
int bits_in(const Type&, long) {
  return 8 * sizeof(Type);
}

// A signed value is extended, so its sign shows too.
__attribute__((noinline)) inline void print(int bits, const ap_uint<kShownBits>& value) {
  printf(" %d:", bits);
  for (int low = kShownBits - 64; low >= 0; low -= 64) {
    printf("%llx.", (unsigned long long)value.range(low + 63, low).to_uint64());
  }
}

template <class Type>
void show(const Type& value) {
  print(bits_in(value, 0), ap_uint<kShownBits>(value));
}

inline ap_uint<192> read_operand() {
  ap_uint<192> value = 0;
  for (int low = 0; low < 192; low += 64) {
    unsigned long long word = 0;
    if (scanf("%llx", &word) == 1) value.range(low + 63, low) = word;
  }
  return value;
}

template <class Case, class Operands>
auto run(Case each, Operands operands, int) -> decltype(each(operands)) {
  each(operands);
  puts("");
}

template <class Case, class Operands>
void run(Case, Operands, long) {
  puts("refused");
}

// `shown` runs after the expression, and `v` has a copy of the operands.
#define CASE(expression, shown) run([](auto& v) -> decltype(void(expression)) { shown; }, all, 0);
