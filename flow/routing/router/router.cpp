// Negotiated routing (PathFinder): nets may share a wire at first, at an ever higher price.
// These are the calls that negotiation.py makes.

#include <cstdio>
#include <map>
#include <string>

#include "search.hpp"

namespace {

constexpr int kFewContested = 1000;

struct Net {
  int source;  // none for a constant
  int constant;
  std::vector<int> pins;
  std::vector<Branch> tree, kept;
};

struct Pin {
  int wire;
  bool is_fixed;
};

// Each switch that a wire drives slows it down for all the others.
void time(std::vector<Branch>& tree) {
  std::vector<float> loads(tree.size());
  for (const Branch& branch : tree) {
    if (branch.parent != kNone) loads[branch.parent] += branch.delay.attofarads;
  }
  for (size_t i = 0; i < tree.size(); ++i) {
    if (tree[i].parent != kNone) tree[i].ps = tree[tree[i].parent].ps + tree[i].delay.ps(loads[i]);
  }
}

class Router {
 public:
  explicit Router(const void* image) : chip_(image), fabric_(chip_), search_(chip_, fabric_) {}

  // Return the wire that nextpnr calls `X<column>Y<row>/<name>`, or none.
  int wire_named(const char* name) {
    int x = 0, y = 0, length = 0;
    if (std::sscanf(name, "X%dY%d/%n", &x, &y, &length) != 2) return kNone;
    const int tile = x + y * chip_.db.width;
    auto& pieces = pieces_by_name_[chip_.db.tiles[tile].type];
    if (pieces.empty()) {
      const List<Piece>& all = chip_.type(tile).pieces;
      for (int i = 0; i < all.size; ++i) pieces[chip_.text(all[i].name)] = i;
    }
    const auto found = pieces.find(name + length);
    return found == pieces.end() ? kNone : search_.number(chip_.wire(tile, found->second));
  }

  // A constant is given as any wire that carries it.
  void add_net(int source) {
    const int constant = chip_.piece(fabric_.wires[source]).constant;
    nets_.push_back({constant ? kNone : source, constant, {}, {}, {}});
  }

  void add_pin(int wire, bool is_fixed) {
    nets_.back().pins.push_back(pins_.size());
    pins_.push_back({wire, is_fixed});
  }

  // Route again each pin that is asked for, or has a contested wire. Return one that has no way.
  int round(const float* urgencies, const bool* is_asked, float pressure, float* delays) {
    search_.pressure = pressure;
    for (Net& net : nets_) {
      if (!prune(net, is_asked)) continue;
      std::vector<int> order = net.pins;
      std::stable_sort(order.begin(), order.end(),
                       [&](int a, int b) { return urgencies[a] > urgencies[b]; });
      for (int pin : order) {
        const Goal goal{pins_[pin].wire, pins_[pin].is_fixed, net.constant, urgencies[pin]};
        if (!search_.extend(net.tree, goal)) return pin;
      }
      time(net.tree);
      for (int pin : net.pins) delays[pin] = net.tree[state(pins_[pin].wire).branch].ps;
      for (const Branch& branch : net.tree) state(branch.wire).branch = kNone;
    }
    return kNone;
  }

  // Make the contested wires dearer. Return how many they are, and count them for each net.
  int raise_prices(float step, int* contested) {
    int count = 0;
    for (Search::State& wire : search_.states) {
      if (wire.users < 2) continue;
      wire.price += step * (wire.users - 1);
      ++count;
    }
    for (const Net& net : nets_) {
      *contested++ = std::count_if(net.tree.begin(), net.tree.end(), [&](const Branch& branch) {
        return state(branch.wire).users > 1;
      });
    }
    search_.is_thorough = count < kFewContested;
    return count;
  }

  void keep() {
    for (Net& net : nets_) net.kept = net.tree;
  }

  // Write a line for each net as it was last kept: nextpnr's names of its sources and switches.
  void write(std::FILE* file) const {
    for (const Net& net : nets_) {
      for (const Branch& branch : net.kept) {
        const std::string name =
            branch.parent == kNone
                ? chip_.name(fabric_.wires[branch.wire])
                : chip_.name(fabric_.link(net.kept[branch.parent].wire, branch.wire));
        std::fprintf(file, "%s ", name.c_str());
      }
      std::fputc('\n', file);
    }
  }

 private:
  Search::State& state(int wire) { return search_.states[wire]; }

  // Cut the tree back to the pins that may stay, and tell whether any is left to route.
  bool prune(Net& net, const bool* is_asked) {
    std::vector<Branch>& tree = net.tree;
    const auto is_contested = [&](const Branch& branch) { return state(branch.wire).users > 1; };
    if (std::none_of(tree.begin(), tree.end(), is_contested) &&
        std::none_of(net.pins.begin(), net.pins.end(), [&](int pin) { return is_asked[pin]; })) {
      return false;
    }
    std::vector<bool> is_sound(tree.size()), stays(tree.size());
    for (size_t i = 0; i < tree.size(); ++i) {
      is_sound[i] = !is_contested(tree[i]) && (tree[i].parent == kNone || is_sound[tree[i].parent]);
      state(tree[i].wire).branch = i;
    }
    for (int pin : net.pins) {
      const int end = state(pins_[pin].wire).branch;
      if (end != kNone && is_asked[pin]) is_sound[end] = false;
    }
    for (int pin : net.pins) {
      int at = state(pins_[pin].wire).branch;
      if (at == kNone || !is_sound[at]) continue;
      for (; at != kNone && !stays[at]; at = tree[at].parent) stays[at] = true;
    }
    std::vector<Branch> rest;
    for (size_t i = 0; i < tree.size(); ++i) {
      Branch branch = tree[i];
      state(branch.wire).branch = stays[i] ? rest.size() : kNone;
      state(branch.wire).users -= !stays[i];
      if (!stays[i]) continue;
      if (branch.parent != kNone) branch.parent = state(tree[branch.parent].wire).branch;
      rest.push_back(branch);
    }
    if (rest.empty() && !net.constant) {
      state(net.source).branch = 0;
      ++state(net.source).users;
      rest.push_back({net.source, kNone, 0, {}});
    }
    tree = rest;
    return true;
  }

  Chip chip_;
  Fabric fabric_;
  Search search_;
  std::vector<Net> nets_;
  std::vector<Pin> pins_;
  std::map<int, std::map<std::string_view, int>> pieces_by_name_;
};

}  // namespace

extern "C" {

Router* open_router(const void* image) {
  return new Router(image);
}

void close_router(Router* router) {
  delete router;
}

// Return whether the chip has such a wire. A net's source comes first, and then its pins.
bool add_wire(Router* router, const char* name, bool is_source, bool is_fixed) {
  const int wire = router->wire_named(name);
  if (wire != kNone) is_source ? router->add_net(wire) : router->add_pin(wire, is_fixed);
  return wire != kNone;
}

int route_round(Router* router, const float* urgencies, const bool* is_asked, float pressure,
                float* delays) {
  return router->round(urgencies, is_asked, pressure, delays);
}

int raise_prices(Router* router, float step, int* contested) {
  return router->raise_prices(step, contested);
}

void keep(Router* router) {
  router->keep();
}

bool write_kept(const Router* router, const char* path) {
  std::FILE* file = std::fopen(path, "w");
  if (file) router->write(file);
  return file && std::fclose(file) == 0;
}
}
