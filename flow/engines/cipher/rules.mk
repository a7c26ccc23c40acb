# The packet engine. `make rtl`, `emulators`, `synth`, `prove` and `faults` take it as CONFIG=cipher.
.PHONY: cipher-test-setup

CIPHER_VERILOG := build/cipher/rtl/pynq_ecc_cipher.v
CIPHER_KERNELS := $(wildcard hls/cipher/*.hpp hls/common/*.hpp hls/open/*.h) hls/cipher/pynq_ecc_cipher.cpp \
	pynq_driver/pynq_ecc/_spec/cipher_layout.py $(addprefix flow/engines/cipher/,config.py layout_header.py) flow/support/clang.py
CIPHER_EMULATOR_SOURCES := $(wildcard emulator/cipher/* emulator/streams/* emulator/waiting.hpp flow/simulation/*.py)

$(CIPHER_VERILOG): $(CIPHER_KERNELS) $(wildcard flow/lowering/*.py) flow/support/engine.py | $(VENV)
	@echo "==> Lowering the C++ to Verilog (cipher)"
	@$(PY) -m flow.build verilog cipher

build/cipher/emulator/pynq-ecc-cipher-csim: $(CIPHER_KERNELS) $(CIPHER_EMULATOR_SOURCES) | $(VENV)
	@echo "==> Compiling the C simulation (cipher)"
	@$(PY) -m flow.build emulator-csim cipher

build/cipher/emulator/pynq-ecc-cipher-rtl: $(CIPHER_VERILOG) $(CIPHER_EMULATOR_SOURCES)
	@$(NEED) verilator g++ make
	@echo "==> Compiling the Verilog simulation (cipher)"
	@$(PY) -m flow.build emulator-rtl cipher

lint: $(CIPHER_VERILOG)
test-setup: cipher-test-setup
cipher-test-setup: $(addprefix build/cipher/emulator/pynq-ecc-cipher-,csim rtl)

# The full build's overlay has it beside the core.
BESIDE_THE_CORE = $(if $(filter full,$(CONFIG)),$(CIPHER_VERILOG))
route: $(BESIDE_THE_CORE)
