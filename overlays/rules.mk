.PHONY: overlay hls vendor-test-setup

# Variables given to make reach these programs through the environment. The first looks for AMD's
# tools before anything long begins.
overlay: ## Build the .bit and .hwh with AMD's tools: BOARD=pynq-z2|pynq-z1|kv260 [ROUTE=vitis|open] [CLOCK_MHZ=100]
hls: ## Simulate, synthesise and export the core in Vitis HLS; KERNEL=mod_mul|mod_add_sub|mod_halve|ladder for one report
overlay hls:
	@$(NEED) python3
	@python3 -m flow.preflight $@
	@$(MAKE) --no-print-directory $(VENV) program $(if $(filter overlay-open,$@-$(strip $(ROUTE))),rtl)
	@$(PY) -m flow.overlay $@

test-setup: vendor-test-setup
vendor-test-setup: program rtl
	@$(NEED) tcl iverilog g++
