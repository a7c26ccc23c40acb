// A first-in, first-out queue between two units. Its rows are an array of their own, to be a RAM.
//
// While it is empty it walks round its rows and zeroes them, so no secret outlasts a lap.
#pragma once

#include "words.hpp"

namespace cipher {

// What a unit hands to a queue in a clock.
template <class Item>
struct Offer {
  bool made;
  Item item;
};

template <class Item, int kRows, bool kSecret>
struct Queue {
  using Rows = Item[kRows];
  using Index = ap_uint<bits_to_hold(kRows - 1)>;

  Item front;
  bool ready;    // `front` holds the oldest item
  bool crowded;  // three quarters of the rows were in use a clock ago
  Index head, tail;
  Index settled;  // the tail a clock ago, so that no row is read in the clock after its store
  // Kept apart from the pointers. A fault in one would hand out zeroed rows, which are keys that
  // anyone can guess, so a queue whose counts disagree hands out nothing.
  Index level;

  void reset() {
    level = 0;
    ready = crowded = false;
    head = 0;
    tail = 0;
    settled = 0;
  }

  // Pop only when it is ready, and never fill the last row. `discard` drops all that it holds.
  void clock(Rows& rows, bool pop, const Offer<Item>& offer, bool discard = false) {
    const bool stored = head != settled && level != 0 && level == Index(tail - head);
    const bool advances = pop || !ready;
    const bool walks = kSecret && head == tail && !offer.made;
    crowded = level >= kRows / 4 * 3;
    const Index kept = either(offer.made, level, Index(level + 1));
    level = either(advances && stored, kept, either(offer.made, Index(level - 1), level));

    front = either(advances, front, rows[unsigned(head)]);
    if (advances) ready = stored;
    settled = either(walks, tail, Index(tail + 1));
    if (offer.made || walks) {
      rows[unsigned(tail)] = either(kSecret && !offer.made, offer.item, Item(0));
      tail = tail + 1;
    }
    if ((advances && stored) || walks) head = head + 1;
    if (discard) {
      head = settled = tail;
      level = 0;
      ready = false;
    }
  }
};

}  // namespace cipher
