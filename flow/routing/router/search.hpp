// The cheapest way from a net's tree to one more pin.
#pragma once

#include <algorithm>
#include <vector>

#include "fabric.hpp"

constexpr int kNone = -1;
constexpr float kNever = 1e30f;

struct Branch {
  int wire;
  int parent;  // in the same tree, or none at the source
  float ps;    // from the source
  Delay delay;
};

struct Goal {
  int wire;
  bool is_pin_fixed;  // or else it may change places with another of its LUT
  int constant;       // nextpnr's name for the constant that is wanted, or zero
  float urgency;      // from 0, where only crowding counts, to nearly 1, where only delay does
};

class Search {
 public:
  struct State {
    float price = 1;  // grows while the wire is contested
    float cost;
    int from;
    int visit = 0;
    int branch = kNone;  // in the tree that is being grown
    int exit = kNone;    // in `exits_`
    short users = 0;
    uint8_t length = 0;
    Box end;
  };

  Search(const Chip& chip, Fabric& fabric) : chip_(chip), fabric_(fabric) {
    states.reserve(2 * fabric.size);
    states.resize(fabric.size);
    for (int wire = 0; wire < fabric.size; ++wire) {
      states[wire].end = fabric.ends[wire];
      states[wire].length = fabric.lengths[wire];
    }
  }

  int number(int chip_wire) {
    const int wire = fabric_.number(chip_wire);
    states.resize(fabric_.wires.size());
    return wire;
  }

  // Add a way to the goal, and tell whether there is one. Each wire of the tree knows its branch.
  bool extend(std::vector<Branch>& tree, const Goal& goal) {
    if (states[goal.wire].branch != kNone) return true;
    ++visit_;
    urgency_ = goal.urgency;
    best_ = kNever;
    patience_ = is_thorough ? kThoroughPatience : kPatience;
    look_back(tree, goal);
    if (least_exit_ == kNever) least_exit_ = 0;
    if (!goal.constant && !target_.is_empty()) look_ahead(tree);
    if (best_ < kNever) graft(tree);
    for (const Exit& exit : exits_) states[exit.wire].exit = kNone;
    return best_ < kNever;
  }

  std::vector<State> states;
  float pressure = 0;  // what each other user adds to a wire's cost
  // Search for longer, and look further back: from the source, a blocked pin is found very late.
  bool is_thorough = false;

 private:
  // A wire from which the rest of the way is known.
  struct Exit {
    int wire, next;
    float cost;
  };
  using Entry = std::pair<float, int>;

  // What taking a wire costs others, as a delay: for each, and for each tile that it spans.
  static constexpr float kPsAWire = 80, kPsATile = 20;
  // Guesses for the rest of a way, unhurried and hurried. High ones keep a search short.
  static constexpr float kPsAColumn = 70, kPsARow = 50, kFastColumn = 55, kFastRow = 40;
  static constexpr float kSeedMargin = 500;
  // How many more wires to try once there is a way.
  static constexpr int kPatience = 2000, kThoroughPatience = 50000;
  static constexpr int kFurther = 60;  // wires of the fabric that a thorough look back takes in

  float cost_of(const State& wire, float ps) const {
    const float crowding =
        (kPsAWire + kPsATile * wire.length) * wire.price * (1 + pressure * wire.users);
    return urgency_ * ps + (1 - urgency_) * crowding;
  }

  float guess(const State& wire) const {
    return a_column_ * wire.end.columns_to(target_) + a_row_ * wire.end.rows_to(target_);
  }

  void push(float cost, int item) {
    queue_.emplace_back(-cost, item);
    std::push_heap(queue_.begin(), queue_.end());
  }

  Entry pop() {
    std::pop_heap(queue_.begin(), queue_.end());
    const Entry top = queue_.back();
    queue_.pop_back();
    return {-top.first, top.second};
  }

  // Where every way is contested, the proof of that would take in the whole die.
  bool is_weary() { return best_ < kNever && --patience_ < 0; }

  void offer(int wire, float cost) {
    if (cost >= best_) return;
    best_ = cost;
    meeting_ = wire;
  }

  // Walk back from the pin as far as the fabric, or for a constant on to one of its many sources.
  void look_back(const std::vector<Branch>& tree, const Goal& goal) {
    exits_.assign(1, {goal.wire, kNone, 0});
    states[goal.wire].exit = 0;
    target_ = {};
    least_exit_ = kNever;
    int further = is_thorough ? kFurther : 0;
    queue_.clear();
    for (push(0, 0); !queue_.empty();) {
      const auto [cost, index] = pop();
      if (cost >= best_ || is_weary()) break;
      if (cost > exits_[index].cost) continue;
      if (!goal.constant && exits_[index].wire < fabric_.size) {
        aim_at(exits_[index]);
        if (further-- <= 0) continue;
        least_exit_ = kNever;
      }
      chip_.each_driver(fabric_.wires[exits_[index].wire], [&, index = index](const Link& link) {
        if (!fabric_.is_used(link) || (goal.is_pin_fixed && link.data->swaps_pins())) return;
        const int wire = number(link.from);
        const float ps = chip_.delay(link).typical_ps();
        const float total = exits_[index].cost + cost_of(states[exits_[index].wire], ps);
        State& state = states[wire];
        if (state.exit == kNone) {
          state.exit = exits_.size();
          exits_.push_back({wire, index, kNever});
        }
        if (total >= exits_[state.exit].cost) return;
        exits_[state.exit] = {wire, index, total};
        if (state.branch != kNone) {
          offer(wire, total + urgency_ * tree[state.branch].ps);
        } else if (goal.constant && chip_.piece(link.from).constant == goal.constant) {
          state.from = kNone;
          offer(wire, total);
        } else if (goal.constant || wire >= fabric_.size || further > 0) {
          push(total, state.exit);
        } else {
          aim_at(exits_[state.exit]);
        }
      });
    }
  }

  void aim_at(const Exit& exit) {
    least_exit_ = std::min(least_exit_, exit.cost);
    if (target_.is_empty()) target_ = states[exit.wire].end;
  }

  void look_ahead(const std::vector<Branch>& tree) {
    a_column_ = kPsAColumn + urgency_ * (kFastColumn - kPsAColumn);
    a_row_ = kPsARow + urgency_ * (kFastRow - kPsARow);
    queue_.clear();
    // Of a wide net, only the parts near the goal are worth a try, and the way out of the source.
    float least = kNever;
    for (const Branch& branch : tree) {
      if (branch.wire >= fabric_.size) continue;
      const float cost = urgency_ * branch.ps + guess(states[branch.wire]);
      least = std::min(least, cost);
      if (cost < least + kSeedMargin) seed(branch, cost);
    }
    for (const Branch& branch : tree) {
      if (branch.wire < fabric_.size) break;
      seed(branch, least == kNever ? 0 : least);
    }
    search();
    if (best_ < kNever) return;
    for (const Branch& branch : tree) seed(branch, 0);  // those were dead ends
    search();
  }

  void seed(const Branch& branch, float priority) {
    states[branch.wire].visit = visit_;
    states[branch.wire].cost = urgency_ * branch.ps;
    push(priority, branch.wire);
  }

  void search() {
    while (!queue_.empty()) {
      const auto [hope, from] = pop();
      if (hope + least_exit_ >= best_ || is_weary()) return;
      const float cost = states[from].cost;
      if (from < fabric_.size) {
        if (hope > cost + guess(states[from]) + 1) continue;
        for (int i = fabric_.starts[from]; i < fabric_.starts[from + 1]; ++i) {
          step(from, fabric_.hops[i].to, cost, fabric_.hops[i].ps);
        }
      } else {
        chip_.each_load(fabric_.wires[from], [&, from = from](const Link& link) {
          if (!fabric_.is_used(link)) return;
          step(from, number(link.to), cost, chip_.delay(link).typical_ps());
        });
      }
    }
  }

  void step(int from, int to, float cost, float ps) {
    State& state = states[to];
    cost += cost_of(state, ps);
    if (state.branch != kNone || (state.visit == visit_ && cost >= state.cost)) return;
    state.visit = visit_;
    state.cost = cost;
    state.from = from;
    if (state.exit != kNone) offer(to, cost + exits_[state.exit].cost);
    const float hope = to < fabric_.size ? cost + guess(state) : cost;
    if (hope + least_exit_ < best_) push(hope, to);
  }

  void graft(std::vector<Branch>& tree) {
    std::vector<int> way;
    int wire = meeting_;
    for (; wire != kNone && states[wire].branch == kNone; wire = states[wire].from) {
      way.push_back(wire);
    }
    std::reverse(way.begin(), way.end());
    for (int i = exits_[states[meeting_].exit].next; i != kNone; i = exits_[i].next) {
      way.push_back(exits_[i].wire);
    }
    int parent = wire == kNone ? kNone : states[wire].branch;
    for (int each : way) {
      if (states[each].branch == kNone) {
        const Delay delay =
            parent == kNone ? Delay{} : chip_.delay(fabric_.link(tree[parent].wire, each));
        const float ps = parent == kNone ? 0 : tree[parent].ps + delay.typical_ps();
        states[each].branch = tree.size();
        ++states[each].users;
        tree.push_back({each, parent, ps, delay});
      }
      parent = states[each].branch;
    }
  }

  const Chip& chip_;
  Fabric& fabric_;
  std::vector<Exit> exits_;
  std::vector<Entry> queue_;
  Box target_;
  float urgency_ = 0, a_column_ = 0, a_row_ = 0, best_ = 0, least_exit_ = 0;
  int visit_ = 0, patience_ = 0, meeting_ = kNone;
};
