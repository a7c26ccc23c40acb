PROVIDER_MODULES := $(OPENVPN_TARGETS:%=build/openssl/%/pynq_ecc.so)

PROVIDER_PACKAGES_native := gcc libc6-dev libssl-dev
PROVIDER_PACKAGES_armhf := $(OPENVPN_PACKAGES_armhf)
PROVIDER_PACKAGES_arm64 := $(OPENVPN_PACKAGES_arm64)

.PHONY: provider provider-test-tools

provider: build/openssl/$(TARGET)/pynq_ecc.so ## Build the OpenSSL provider and its openssl.cnf [TARGET=armhf|arm64]

$(PROVIDER_MODULES): build/openssl/%/pynq_ecc.so: $(LIBRARY_INPUTS) $(wildcard host_patches/openssl/*.*) pynq_driver/pynq_ecc/_version.py
	@$(NEED) python3 openssl $(PROVIDER_PACKAGES_$*)
	@PYTHONPATH=pynq_driver python3 -m host_patches.openssl $*

build/openssl/%/pynq_ecc.so:
	$(error TARGET must be one of: $(OPENVPN_TARGETS). It is '$*')

provider-test-tools:
	@$(NEED) openssl openssh-client openvpn valgrind

test-setup: $(PROVIDER_MODULES) provider-test-tools

build/openssl-4/.installed: flow/support/fetch_python.py | $(VENV)
	@echo "==> Fetching OpenSSL 4 from conda-forge into $(@D)"
	@rm -rf $(@D)
	@$(PY) -m pip install --quiet --disable-pip-version-check --target $(@D)/fetcher py-rattler==0.30.0
	@PYTHONPATH=$(@D)/fetcher $(PY) $< $(@D)/prefix $(@D)/fetcher/cache openssl=4.0.1
	@rm -rf $(@D)/fetcher
	@touch $@

test-slow: build/openssl-4/.installed
