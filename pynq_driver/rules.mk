BUILD_WHEEL := $(PY) -m build --wheel --no-isolation

.PHONY: wheel wheel-board service-tools

wheel: $(VENV) ## Build the package with the C simulation in it, into build/wheel
	rm -rf build/wheel
	$(BUILD_WHEEL) --outdir build/wheel

wheel-board: $(VENV) ## Build the pure-Python package for a board, into build/wheel-board
	rm -rf build/wheel-board
	PYNQ_ECC_PURE_WHEEL=1 $(BUILD_WHEEL) --outdir build/wheel-board

# The boards' own release, for the tests of wrapped keys.
build/old-cryptography/.installed: tests/pynq_driver/old-cryptography.txt | $(VENV)
	@rm -rf $(@D)
	@$(PY) $(PIP_PINNED) $< --target $(@D)
	@touch $@

# What the service's manual types.
service-tools:
	@$(NEED) curl jq xxd

test-setup: build/old-cryptography/.installed service-tools

build/image/.installed: $(wildcard tests/pynq_driver/image/*.txt tests/pynq_driver/image/*.sh) | $(VENV)
	@tests/pynq_driver/image/environment.sh
	@touch $@

test-slow: build/image/.installed
