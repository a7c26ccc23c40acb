.PHONY: notebooks notebook-setup

build/ladder_step.json: build/full/program.json flow/engines/ecc/timetable.py
	@$(PY) -m flow.engines.ecc.timetable $@

notebook-setup: $(VENV) build/ladder_step.json build/full/emulator/pynq-ecc-csim build/openvpn/native/sbin/openvpn

# Jupyter finds its `python3` kernel through PATH.
notebooks: notebook-setup ## Open the notebooks in JupyterLab
	PATH="$$PWD/.venv/bin:$$PATH" $(PY) -m jupyterlab notebooks $(JUPYTER_OPTIONS)

test-setup: notebook-setup wheel-board
