// Reduction of a product modulo a prime 2^kBits - tail, by additions alone.
//
// Write numbers in x = 2^32, and let L be the prime's length in words. Then x^L is congruent to
// wrap(x), a polynomial with a few small coefficients. A product arrives as 2L columns c[j], each
// below kColumnTerms x, and is reduced in three moves.
//
// 1. Divide by x^L - wrap(x) as polynomials, with no carries. The quotient's digits are, from the
//    top, q[i] = c[L + i] + the sum over k > i of wrap(k) q[i + L - k], and the remainder's are
//    r[j] = c[j] + the sum over k <= j of wrap(k) q[j - k]. Both are linear in the upper columns,
//    so r[j] = c[j] + the sum over m of weight[j][m] c[L + m], with weights known beforehand.
// 2. Negative weights leave r[j] anywhere from -down x to up x. So add a bias whose value is a
//    multiple of p: `top` times x^L - wrap(x), while every column below the top one borrows
//    `inner` x from its neighbour, which changes no value. With top > down no column is negative,
//    and each is below (inner + up + 1) x. fold() makes these two moves as one sum for each column.
// 3. What the top column holds above kBits is the excess, e. Replace e 2^kBits with e tail(x), by
//    adding tail(j) e to the carry that enters word j. That must not go negative where tail(j) is
//    -1. For these primes e <= top + up + 1, the carry is at least inner - down - 1, and
//    inner = 2 top + up + 2 makes it at least e + 1, which leaves room to subtract p as well.
//    The words are below 2^kBits and the carries fill a few bits of each word, so the value is
//    below 2p. candidates() gives it and the value less p, and one of the two is the answer.
//
// `make prove` checks these ranges, and the congruence, on the netlist.
#pragma once

#include "product.hpp"
#include "split_sum.hpp"

namespace ecc {

// 2^384 - x^4 - x^3 + x - 1
struct PrimeP384 {
  static constexpr int kBits = 384;
  static constexpr int tail(int j) { return j == 0 || j == 3 || j == 4 ? 1 : j == 1 ? -1 : 0; }
};

// 2^256 - x^7 + x^6 + x^3 - 1
struct PrimeP256 {
  static constexpr int kBits = 256;
  static constexpr int tail(int j) { return j == 0 || j == 7 ? 1 : j == 3 || j == 6 ? -1 : 0; }
};

// 2^255 - 19
struct Prime25519 {
  static constexpr int kBits = 255;
  static constexpr int tail(int j) { return j == 0 ? 19 : 0; }
};

// Everything about a prime's fold that is known before synthesis.
template <class Prime>
struct FoldPlan {
  static constexpr int kLength = (Prime::kBits + kWordBits - 1) / kWordBits;
  static constexpr int kTopBits = Prime::kBits - (kLength - 1) * kWordBits;

  // x^kLength is congruent to the sum of wrap(j) x^j.
  static constexpr int wrap(int j) { return Prime::tail(j) * (1 << (kWordBits - kTopBits)); }

  int weight[kWords][kWords] = {};  // how much of upper column m goes into column j
  int64_t bias[kWords] = {};        // a multiple of p that keeps every later value positive
  int64_t bound = 0;                // no folded column reaches this

  constexpr FoldPlan() {
    int quotient[kWords][kWords] = {};  // long division: the share of column m in each digit
    for (int i = kLength - 1; i >= 0; --i) {
      quotient[i][i] = 1;
      for (int k = i + 1; k < kLength; ++k) {
        for (int m = 0; m < kLength; ++m) quotient[i][m] += wrap(k) * quotient[i + kLength - k][m];
      }
    }
    // How far any remainder can go down and up, in units of 2^32.
    int64_t down = 0;
    int64_t up = 0;
    for (int j = 0; j < kLength; ++j) {
      int64_t negative = 0;
      int64_t positive = 1;
      for (int m = 0; m < kLength; ++m) {
        for (int k = 0; k <= j; ++k) weight[j][m] += wrap(k) * quotient[j - k][m];
        negative += weight[j][m] < 0 ? -weight[j][m] : 0;
        positive += weight[j][m] > 0 ? weight[j][m] : 0;
      }
      down = negative * kColumnTerms > down ? negative * kColumnTerms : down;
      up = positive * kColumnTerms > up ? positive * kColumnTerms : up;
    }
    // The top column borrows `top` times the prime. The others borrow more from their neighbours,
    // so that each one's carry outweighs the excess that a negative tail coefficient subtracts.
    const int64_t top = down == 0 ? 0 : down + 1;
    const int64_t inner = down == 0 ? 0 : top + (top + up + 2);
    for (int j = 0; j < kLength; ++j) {
      bias[j] =
          ((j == kLength - 1 ? top : inner) << kWordBits) - (j == 0 ? 0 : inner) - top * wrap(j);
    }
    bound = (inner + up + 1) << kWordBits;
  }
};

constexpr int64_t larger(int64_t a, int64_t b) {
  return a > b ? a : b;
}

constexpr int kFoldedBits = bits_to_hold(
    larger(FoldPlan<PrimeP384>().bound,
           kAllCurves ? larger(FoldPlan<PrimeP256>().bound, FoldPlan<Prime25519>().bound) : 0));
using Folded = ap_uint<kFoldedBits>;

// The factors must be below 2^(32 kLength), so that the columns above twice that are zero.
template <class Prime>
void fold(const Column (&columns)[kColumns], Folded (&folded)[kWords]) {
  using Plan = FoldPlan<Prime>;
  static constexpr Plan kFold;
#pragma HLS ARRAY_PARTITION variable = kFold.weight type = complete dim = 0
#pragma HLS ARRAY_PARTITION variable = kFold.bias type = complete
  for (int j = 0; j < kWords; ++j) {
    int64_t remainder = kFold.bias[j] + int64_t(columns[j].to_uint64());
    for (int m = 0; m < Plan::kLength; ++m) {
      remainder += kFold.weight[j][m] * int64_t(columns[Plan::kLength + m].to_uint64());
    }
    folded[j] = j < Plan::kLength ? remainder : 0;
  }
}

// Two sums of the same words: words + plain is below 2p, and words + padding + reduced is p less
// and 2^384 more. So the second overflows exactly when it is the reduced one.
struct Candidates {
  Number words;
  Number plain;
  Number padding;
  Number reduced;
};

// The words and carries of the columns as they are, modulo 2^384.
inline Candidates carried(const Folded (&folded)[kWords]) {
  Candidates sums = {0, 0, 0, 0};
  for (int j = 0; j < kWords; ++j) {
    set_word(sums.words, j, folded[j]);
    if (j > 0) set_word(sums.plain, j, folded[j - 1] >> kWordBits);
  }
  sums.reduced = sums.plain;
  return sums;
}

template <class Prime>
Candidates candidates(const Folded (&folded)[kWords]) {
  using Plan = FoldPlan<Prime>;
  // A carry plus at most 19 times the excess and one.
  constexpr int kSpread = Prime::tail(0) + 1;
  using Small = ap_uint<bits_to_hold((uint64_t(kSpread) << (kFoldedBits - Plan::kTopBits)) - 1)>;
  const Number field = ~Number(0) >> (kNumberBits - Prime::kBits);
  const int64_t excess = Folded(folded[Plan::kLength - 1] >> Plan::kTopBits).to_uint64();

  Candidates sums = carried(folded);
  sums.words = sums.words & field;
  sums.padding = ~field;
  // Words above the field are zero already, but for the excess.
  if (Plan::kLength < kWords) {
    set_word(sums.plain, Plan::kLength % kWords, 0);
    set_word(sums.reduced, Plan::kLength % kWords, 0);
  }
  for (int j = 0; j < Plan::kLength; ++j) {
    const int64_t carry = word_of(sums.plain, j).to_uint64();
    set_word(sums.plain, j, Small(carry + Prime::tail(j) * excess));
    set_word(sums.reduced, j, Small(carry + Prime::tail(j) * (excess + 1)));
  }
  return sums;
}

}  // namespace ecc
