.PHONY: wave ip

wave: rtl ## Save one command's waveform in build/wave: [COMMAND="verify P-256"] [CONFIG=]
	@$(NEED) iverilog
	@$(PY) -m flow.wave $(CONFIG)

ip: rtl ## Pack the Verilog, a FuseSoC core file and the register map in build/ip: [CONFIG=]
	@$(PY) -m flow.ip $(CONFIG)
