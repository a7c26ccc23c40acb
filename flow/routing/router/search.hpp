// The cheapest path from a net's tree to one more pin.
#pragma once

#include <algorithm>
#include <vector>

#include "fabric.hpp"
#include "tree.hpp"

constexpr float kNever = 1e30f;

struct Sink {
  int wire;
  bool is_pin_fixed;  // or else it may change places with another of its LUT
  int constant;       // nextpnr's name for the constant that is wanted, or zero
  float criticality;  // from 0, where only congestion counts, to nearly 1, where only delay does
  float least_ps;     // the delay that its hold time needs
};

class Search {
 public:
  struct State {
    float history = 1;  // grows while the wire is overused
    float cost;
    float ps;  // from the source, while a detour is sought
    int from;
    int visit = 0;
    int branch = kNone;  // in the tree that is being grown
    int exit = kNone;    // in `exits_`
    short occupancy = 0;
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

  // Add a path to the sink, and tell whether there is one. Each wire of the tree knows its branch.
  bool extend(std::vector<Branch>& tree, const Sink& sink) {
    if (states[sink.wire].branch != kNone) return true;
    if (sink.least_ps > 0) {
      const size_t size = tree.size();
      if (connect(tree, sink, true)) return true;
      for (; tree.size() > size; tree.pop_back()) {
        states[tree.back().wire].branch = kNone;
        --states[tree.back().wire].occupancy;
      }
    }
    return connect(tree, sink, false);
  }

  std::vector<State> states;
  float present_factor = 0;  // what each other user adds to a wire's cost
  // Search for longer, and look further back: from the source, a blocked pin is found very late.
  bool is_wide = false;

 private:
  // A wire from which the rest of the path is known.
  struct Exit {
    int wire, next;
    float cost;
  };
  using Entry = std::pair<float, int>;

  // What taking a wire costs others, as a delay: for each, and for each tile that it spans.
  static constexpr float kPsAWire = 80, kPsATile = 20;
  // The A* lookahead, for no criticality and for the highest. High ones keep a search short.
  static constexpr float kPsAColumn = 70, kPsARow = 50, kFastColumn = 42, kFastRow = 28;
  static constexpr float kSeedMargin = 500, kLeastPsIntoASite = 150;
  // How many more wires to try once there is a path.
  static constexpr int kExpansions = 2000, kWideExpansions = 50000;
  static constexpr int kFurther = 60;  // wires of the fabric that a wide backward search takes in

  bool connect(std::vector<Branch>& tree, const Sink& sink, bool is_detour) {
    ++visit_;
    criticality_ = sink.criticality;
    a_column_ = kPsAColumn + criticality_ * (kFastColumn - kPsAColumn);
    a_row_ = kPsARow + criticality_ * (kFastRow - kPsARow);
    best_cost_ = kNever;
    expansions_left_ = is_wide ? kWideExpansions : kExpansions;
    search_backward(tree, sink, is_detour);
    if (least_exit_ == kNever) least_exit_ = 0;
    if (!sink.constant && !target_.is_empty()) {
      is_detour ? search_detour(tree, sink.least_ps) : search_forward(tree);
    }
    if (best_cost_ < kNever) add_path(tree, meeting_, exits_[states[meeting_].exit].next);
    for (const Exit& exit : exits_) states[exit.wire].exit = kNone;
    return best_cost_ < kNever;
  }

  float cost_of(const State& wire, float ps) const {
    const float congestion =
        (kPsAWire + kPsATile * wire.length) * wire.history * (1 + present_factor * wire.occupancy);
    return criticality_ * ps + (1 - criticality_) * congestion;
  }

  float lookahead(const State& wire) const {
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

  // Where every path is overused, the proof of that would take in the whole die.
  bool is_out_of_expansions() { return best_cost_ < kNever && --expansions_left_ < 0; }

  void offer(int wire, float cost) {
    if (cost >= best_cost_) return;
    best_cost_ = cost;
    meeting_ = wire;
  }

  // Walk back from the pin as far as the fabric, or for a constant on to one of its many sources.
  void search_backward(const std::vector<Branch>& tree, const Sink& sink, bool is_detour) {
    exits_.assign(1, {sink.wire, kNone, 0});
    states[sink.wire].exit = 0;
    target_ = {};
    least_exit_ = kNever;
    int further = is_wide && !is_detour ? kFurther : 0;
    queue_.clear();
    for (push(0, 0); !queue_.empty();) {
      const auto [cost, index] = pop();
      if (cost >= best_cost_ || is_out_of_expansions()) break;
      if (cost > exits_[index].cost) continue;
      if (!sink.constant && exits_[index].wire < fabric_.size) {
        aim_at(exits_[index]);
        if (further-- <= 0) continue;
        least_exit_ = kNever;
      }
      chip_.each_driver(fabric_.wires[exits_[index].wire], [&, index = index](const Link& link) {
        if (!fabric_.is_used(link) || (sink.is_pin_fixed && link.data->swaps_pins())) return;
        // Any other way into the fabric is out of a site or the clock tree, and not for this net.
        if (exits_[index].wire < fabric_.size && !fabric_.is_switch_box(link.tile)) return;
        const int wire = number(link.from);
        if (is_detour && states[wire].branch != kNone) return;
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
          offer(wire, total + criticality_ * tree[state.branch].ps);
        } else if (sink.constant && chip_.segment(link.from).constant == sink.constant) {
          state.from = kNone;
          offer(wire, total);
        } else if (sink.constant || wire >= fabric_.size || further > 0) {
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

  void search_forward(const std::vector<Branch>& tree) {
    queue_.clear();
    // Of a wide net, only the parts near the sink are worth a try, and the path out of the source.
    float least = kNever;
    for (const Branch& branch : tree) {
      if (branch.wire >= fabric_.size) continue;
      const float cost = criticality_ * branch.ps + lookahead(states[branch.wire]);
      least = std::min(least, cost);
      if (cost < least + kSeedMargin) seed(branch, cost);
    }
    for (const Branch& branch : tree) {
      if (branch.wire < fabric_.size) break;
      seed(branch, least == kNever ? 0 : least);
    }
    search();
    if (best_cost_ < kNever) return;
    for (const Branch& branch : tree) seed(branch, 0);  // those were dead ends
    search();
  }

  // Grow the tree to the cheapest wire through which the sink is late enough, and go on from there.
  void search_detour(std::vector<Branch>& tree, float least_ps) {
    queue_.clear();
    for (const Branch& branch : tree) {
      seed(branch, branch.wire < fabric_.size ? lookahead(states[branch.wire]) : 0);
      states[branch.wire].ps = branch.ps;
    }
    while (!queue_.empty()) {
      const int from = pop().second;
      const State& state = states[from];
      const float rest = kFastColumn * state.end.columns_to(target_) +
                         kFastRow * state.end.rows_to(target_) + kLeastPsIntoASite;
      if (state.ps + rest >= least_ps && leads_anywhere(from)) {
        add_path(tree, from, kNone);
        ++visit_;
        queue_.clear();
        seed(tree[state.branch], 0);
        return search();
      }
      each_edge(from, [&](int to, float ps) {
        if (!relax(from, to, ps)) return;
        states[to].ps = states[from].ps + ps;
        push(states[to].cost + (to < fabric_.size ? lookahead(states[to]) : 0), to);
      });
    }
  }

  // The wires that turn back into a switch box lead only to its own pins.
  bool leads_anywhere(int wire) const {
    if (wire >= fabric_.size) return false;
    const auto edges = fabric_.edges.begin();
    return std::any_of(edges + fabric_.starts[wire], edges + fabric_.starts[wire + 1],
                       [&](Edge edge) { return states[edge.to].length > 1; });
  }

  void seed(const Branch& branch, float priority) {
    states[branch.wire].visit = visit_;
    states[branch.wire].cost = criticality_ * branch.ps;
    push(priority, branch.wire);
  }

  void search() {
    while (!queue_.empty()) {
      const auto [total_cost, from] = pop();
      if (total_cost + least_exit_ >= best_cost_ || is_out_of_expansions()) return;
      if (from < fabric_.size && total_cost > states[from].cost + lookahead(states[from]) + 1) {
        continue;  // a cheaper path to it has been followed since
      }
      each_edge(from, [&, from = from](int to, float ps) {
        if (!relax(from, to, ps)) return;
        const State& state = states[to];
        if (state.exit != kNone) offer(to, state.cost + exits_[state.exit].cost);
        const float total = to < fabric_.size ? state.cost + lookahead(state) : state.cost;
        if (total + least_exit_ < best_cost_) push(total, to);
      });
    }
  }

  template <typename Visit>
  void each_edge(int from, Visit visit) {
    if (from < fabric_.size) {
      for (int i = fabric_.starts[from]; i < fabric_.starts[from + 1]; ++i) {
        visit(fabric_.edges[i].to, fabric_.edges[i].ps);
      }
      return;
    }
    chip_.each_load(fabric_.wires[from], [&](const Link& link) {
      if (fabric_.is_used(link)) visit(number(link.to), chip_.delay(link).typical_ps());
    });
  }

  // Tell whether this edge gives the cheapest path to its wire so far, and if so take it.
  bool relax(int from, int to, float ps) {
    State& state = states[to];
    const float cost = states[from].cost + cost_of(state, ps);
    if (state.branch != kNone || (state.visit == visit_ && cost >= state.cost)) return false;
    state.visit = visit_;
    state.cost = cost;
    state.from = from;
    return true;
  }

  // Add the path from the tree to a wire, and then the exits from `next` on.
  void add_path(std::vector<Branch>& tree, int wire, int next) {
    std::vector<int> path;
    for (; wire != kNone && states[wire].branch == kNone; wire = states[wire].from) {
      path.push_back(wire);
    }
    std::reverse(path.begin(), path.end());
    for (; next != kNone; next = exits_[next].next) path.push_back(exits_[next].wire);
    int parent = wire == kNone ? kNone : states[wire].branch;
    for (int each : path) {
      if (states[each].branch == kNone) {
        const Delay delay =
            parent == kNone ? Delay{} : chip_.delay(fabric_.link(tree[parent].wire, each));
        const float ps = parent == kNone ? 0 : tree[parent].ps + delay.typical_ps();
        states[each].branch = tree.size();
        ++states[each].occupancy;
        tree.push_back({each, parent, delay, ps});
      }
      parent = states[each].branch;
    }
  }

  const Chip& chip_;
  Fabric& fabric_;
  std::vector<Exit> exits_;
  std::vector<Entry> queue_;
  Box target_;
  float criticality_ = 0, a_column_ = 0, a_row_ = 0, best_cost_ = 0, least_exit_ = 0;
  int visit_ = 0, expansions_left_ = 0, meeting_ = kNone;
};
