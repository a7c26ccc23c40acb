"""The units that hls/ecc/kernel_tops.cpp gives a top of their own, for `make hls KERNEL=`."""

KERNELS = ("mod_mul", "mod_add_sub", "mod_halve", "mod_inv", "ladder")
