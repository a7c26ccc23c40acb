// nextpnr's chip database, read in place. negotiation.py checks its version.
//
// A tile has pieces of wire, and switches between them. A wire is known by its first piece.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

template <typename T>
struct Offset {
  int32_t bytes;
  const T* get() const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(this) + bytes);
  }
};

template <typename T>
struct List : Offset<T> {
  int32_t size;
  const T* begin() const { return this->get(); }
  const T* end() const { return begin() + size; }
  const T& operator[](int index) const { return begin()[index]; }
};

struct Piece {
  int32_t name, unused[2], constant, flags, timing;
  List<int32_t> drivers, loads, pins;
};

struct Switch {
  enum Kind { kPermutation = 4, kThroughLut, kLutAsConstant };
  struct Extra {
    int32_t unused[2], pins;
  };
  int32_t from, to, unused, kind, timing;
  Offset<Extra> extra;
  bool swaps_pins() const {
    return kind == kPermutation && (extra.get()->pins & 15) != (extra.get()->pins >> 4 & 15);
  }
};

struct TileType {
  int32_t name, bels[2];
  List<Piece> pieces;
  List<Switch> switches;
  int32_t unused[3];
};

struct Tile {
  int32_t name, type, shape, unused;
};

struct Relative {
  enum { kAlone = 0x7000, kFirst };  // as `x`. Of a first piece, the other two number its Shape
  int16_t x, y;
  uint16_t piece;
};

struct Shape {
  List<Relative> pieces;
  int32_t timing;
};

struct TileShape {
  List<Relative> firsts;
  int32_t unused;
};

struct Corners {
  int32_t unused[3], slow;
};

struct SwitchTiming {
  Corners ps, attofarads, ohms;
  int32_t flags;
};

// nextpnr writes the resistance first and reads it second. In these units it is the smaller.
struct WireTiming {
  Corners first, second, unused;
  float ohms() const { return std::min(first.slow, second.slow); }
  float attofarads() const { return std::max(first.slow, second.slow); }
};

struct SpeedGrade {
  int32_t name;
  List<SwitchTiming> switches;
  List<WireTiming> wires;
};

struct Names {
  int32_t built_in;
  List<Offset<char>> others;
};

struct Database {
  int32_t magic, version, width, height, unused[3];
  List<TileType> types;
  List<Tile> tiles;
  List<Shape> shapes;
  List<TileShape> tile_shapes;
  int32_t packages[2];
  List<SpeedGrade> grades;
  Offset<Names> names;
};

// A switch of one tile, between two wires.
struct Link {
  int tile;
  const Switch* data;
  int from, to;
};

// Elmore's delay of a switch and the wire that it drives, in Project X-Ray's slow corner.
struct Delay {
  float unloaded_ps = 0;
  float ohms = 0;        // behind the switches that the wire drives in turn
  float attofarads = 0;  // with which this switch loads the wire before it

  float ps(float load) const { return unloaded_ps + 1e-6f * ohms * load; }
  float typical_ps() const { return ps(8500); }
};

class Chip {
 public:
  explicit Chip(const void* image) : db(*static_cast<const Offset<Database>*>(image)->get()) {
    for (int tile = 0; tile < db.tiles.size; ++tile) {
      starts_.push_back(tiles_.size());
      tiles_.insert(tiles_.end(), type(tile).pieces.size, tile);
    }
  }

  const Database& db;
  int piece_count() const { return tiles_.size(); }
  int tile_of(int wire) const { return tiles_[wire]; }
  const TileType& type(int tile) const { return db.types[db.tiles[tile].type]; }
  const Piece& piece(int wire) const { return type(tiles_[wire]).pieces[index(wire)]; }

  std::string_view text(int name) const {
    const Names& names = *db.names.get();
    return name < names.built_in ? "" : names.others[name - names.built_in].get();
  }

  std::string name(int wire) const { return name(tiles_[wire], index(wire)); }

  std::string name(const Link& link) const {
    const std::string_view from = text(type(link.tile).pieces[link.data->from].name);
    return name(link.tile, link.data->to).append("/").append(from);
  }

  int wire(int tile, int piece) const {
    const Relative* first = first_of(tile, piece);
    if (!first || first->x >= Relative::kAlone) return starts_[tile] + piece;
    return starts_[tile + first->x + first->y * db.width] + first->piece;
  }

  template <typename Visit>
  void each_piece(int wire, Visit visit) const {
    const int tile = tiles_[wire];
    const Shape* whole = shape(wire);
    if (!whole) return visit(tile, index(wire));
    for (const Relative& each : whole->pieces) visit(tile + each.x + each.y * db.width, each.piece);
  }

  template <typename Visit>
  void each_load(int from, Visit visit) const {
    each_piece(from, [&](int tile, int piece) {
      for (int index : type(tile).pieces[piece].loads) {
        const Switch& data = type(tile).switches[index];
        visit(Link{tile, &data, from, wire(tile, data.to)});
      }
    });
  }

  template <typename Visit>
  void each_driver(int to, Visit visit) const {
    each_piece(to, [&](int tile, int piece) {
      for (int index : type(tile).pieces[piece].drivers) {
        const Switch& data = type(tile).switches[index];
        visit(Link{tile, &data, wire(tile, data.from), to});
      }
    });
  }

  Delay delay(const Link& link) const {
    if (link.data->timing < 0) return {100};  // nextpnr's guess, where there is no table
    const SwitchTiming& own = db.grades[0].switches[link.data->timing];
    const Shape* whole = shape(link.to);
    const int timing = whole ? whole->timing : piece(link.to).timing;
    const WireTiming wire = timing < 0 ? WireTiming{} : db.grades[0].wires[timing];
    return {own.ps.slow + 1e-6f * (own.ohms.slow + wire.ohms() / 2) * wire.attofarads(),
            own.ohms.slow + wire.ohms(), static_cast<float>(own.attofarads.slow)};
  }

 private:
  int index(int wire) const { return wire - starts_[tiles_[wire]]; }

  std::string name(int tile, int piece) const {
    return ("X" + std::to_string(tile % db.width) + "Y" + std::to_string(tile / db.width) + "/")
        .append(text(type(tile).pieces[piece].name));
  }

  const Relative* first_of(int tile, int piece) const {
    const List<Relative>& firsts = db.tile_shapes[db.tiles[tile].shape].firsts;
    return piece < firsts.size ? &firsts[piece] : nullptr;
  }

  const Shape* shape(int wire) const {
    const Relative* first = first_of(tiles_[wire], index(wire));
    if (!first || first->x != Relative::kFirst) return nullptr;
    return &db.shapes[static_cast<uint16_t>(first->y) | first->piece << 16];
  }

  std::vector<int> starts_, tiles_;
};
