ARM_BENCHMARKS := build/benchmarks/arm.stamp

.PHONY: arm-benchmarks

arm-benchmarks: $(ARM_BENCHMARKS)

$(ARM_BENCHMARKS): | build/openssl/armhf/pynq_ecc.so

$(ARM_BENCHMARKS): $(wildcard benchmarks/arm/*.[ch]) benchmarks/arm/build.py build/openvpn/armhf/sbin/openvpn
	@$(NEED) qemu-user gcc iproute2 openvpn openssl
	@PYTHONPATH=pynq_driver python3 -m benchmarks.arm.build
	@touch $@

test-setup: arm-benchmarks
