.PHONY: linux-guest linux-slow-setup demo-linux

linux-guest: $(VENV) build/full/emulator/pynq-ecc-csim build/cipher/emulator/pynq-ecc-cipher-csim build/broker/armhf/pynq-ecc-broker
	@$(NEED) qemu-system-arm device-tree-compiler cpio kmod xz-utils perl make $(OPENVPN_PACKAGES_armhf)

demo-linux: linux-guest wheel-board ## Boot ARM Linux on the emulated overlay, and run IPsec and OpenVPN through it
	@$(MAKE) --silent openvpn provider TARGET=armhf
	@$(PY) -m benchmarks.linux.demo

test-setup bench: linux-guest

# To build a kernel, and a disk.
linux-slow-setup:
	@$(NEED) bc bison flex gcc e2fsprogs python3

test-slow: linux-slow-setup
