#pragma once

#include "ports.hpp"

// The packet engine. docs/cipher-layout.md says how a host drives it.
void pynq_ecc_cipher(hls::stream<cipher::Access>& accesses, hls::stream<cipher::Answer>& answers,
                     hls::stream<cipher::Level>& interrupts,
                     hls::stream<cipher::Burst>& read_bursts,
                     hls::stream<cipher::ReadBeat>& descriptor_beats,
                     hls::stream<cipher::ReadBeat>& read_beats,
                     hls::stream<cipher::Burst>& write_bursts,
                     hls::stream<cipher::WriteBeat>& write_beats,
                     hls::stream<cipher::WriteResponse>& write_responses);
