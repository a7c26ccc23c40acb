.PHONY: linux-guest

linux-guest: $(VENV) build/full/emulator/pynq-ecc-csim build/cipher/emulator/pynq-ecc-cipher-csim
	@$(NEED) qemu-system-arm device-tree-compiler cpio kmod xz-utils perl make $(OPENVPN_PACKAGES_armhf)

test-setup bench: linux-guest
