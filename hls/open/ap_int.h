// AMD's ap_int and ap_uint, for builds without AMD's tools.
//
// An expression gives the value that it has with AMD's header, or else it does not compile.
// tests/hls/test_ap_int.py compares the two.
#pragma once

#include "ap_operators.h"

template <int kWidth>
using ap_uint = open_ap::Integer<kWidth, false>;

template <int kWidth>
using ap_int = open_ap::Integer<kWidth, true>;
