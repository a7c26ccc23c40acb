// What may share a slice. nextpnr has the last word: it checks every site of the result.
#pragma once

#include <algorithm>
#include <array>

constexpr int kNone = -1;  // no node, or no net

enum Kind { kNoSite, kSlice, kMemorySlice, kDsp, kBram };
enum Role { kFixed, kLut, kFlipFlop, kMacro };

// A slice has four rows, and each row these four slots.
enum Slot { kLut6, kLut5, kFirstFf, kSecondFf };
constexpr int kRows = 4;
constexpr int kSlots = 4 * kRows;

struct Node {
  int role;
  int needs;      // the kind of site
  int is_linked;  // the next node stands in the site above this one
  int is_even;    // it is the lower half of a block RAM
  int partner;    // a flip-flop's driver, or a flip-flop that a LUT drives

  int output;   // a LUT's net
  int is_sole;  // it has one load
  int data;     // a flip-flop's net
  int control;  // equal where the clock, the enable and the reset are
  int input_count;
  int inputs[6];

  // A macro's use of each row.
  int takes[kRows];   // both LUTs
  int bypass[kRows];  // the net on the one input that passes the LUTs by
  int plain[kRows];   // a net that has its own way out, and to the first flip-flop
  int muxed[kRows];   // one that has a way to that flip-flop, but must share its way out
  int muxed_is_sole[kRows];
};

struct Site {
  int macro = kNone;
  std::array<int, kSlots> slots;
  Site() { slots.fill(kNone); }
};

inline bool serves(int kind, int needs) {
  return kind == needs || (kind == kMemorySlice && needs == kSlice);
}

// The two LUTs of a row have five inputs between them.
inline bool can_pair(const Node& a, const Node& b) {
  int count = a.input_count;
  for (int i = 0; i < b.input_count; ++i) {
    count += std::find(a.inputs, a.inputs + a.input_count, b.inputs[i]) == a.inputs + a.input_count;
  }
  return count <= 5;
}

constexpr float kForbidden = 1e9f;

// Prices a slice: what its flip-flops lose by a wire from their drivers, and its LUTs by pairing.
struct SliceRules {
  const Node* nodes;
  const float* penalty;  // of each node

  float row_cost(const Site& site, int row) const {
    const int* slot = &site.slots[4 * row];
    int bypass = kNone, plain = kNone, muxed = kNone;
    bool is_sole = false;
    float cost = 0;
    if (site.macro != kNone) {
      const Node& macro = nodes[site.macro];
      if (macro.takes[row] && (slot[kLut6] != kNone || slot[kLut5] != kNone)) return kForbidden;
      bypass = macro.bypass[row];
      plain = macro.plain[row];
      muxed = macro.muxed[row];
      is_sole = macro.muxed_is_sole[row];
    }
    if (slot[kLut6] != kNone) plain = nodes[slot[kLut6]].output;
    if (slot[kLut5] != kNone) {
      const Node& second = nodes[slot[kLut5]];
      if (slot[kLut6] == kNone || muxed != kNone) return kForbidden;
      if (!can_pair(nodes[slot[kLut6]], second)) return kForbidden;
      muxed = second.output;
      is_sole = second.is_sole;
      cost += penalty[slot[kLut5]];
    }
    bool is_output_mux_taken = muxed != kNone;
    for (int which : {kFirstFf, kSecondFf}) {
      if (slot[which] == kNone) continue;
      const int data = nodes[slot[which]].data;
      const bool is_first = which == kFirstFf;
      if (data == muxed && (is_first || slot[kLut5] != kNone)) {
        is_output_mux_taken &= !is_sole;
      } else if (!is_first || data != plain) {
        if (bypass != kNone) return kForbidden;
        bypass = data;
        cost += penalty[slot[which]];
      }
    }
    return slot[kSecondFf] != kNone && is_output_mux_taken ? kForbidden : cost;
  }

  bool has_one_control(const Site& site) const {
    int control = kNone;
    for (int row = 0; row < kRows; ++row) {
      for (int which : {kFirstFf, kSecondFf}) {
        const int node = site.slots[4 * row + which];
        if (node == kNone) continue;
        if (control != kNone && control != nodes[node].control) return false;
        control = nodes[node].control;
      }
    }
    return true;
  }
};
