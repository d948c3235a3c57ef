# The few Python files drive real peers in interop/. Only their lint needs this.
PYTHON_TOOLS := bin/python-tools
PYTHON_FILES := $(wildcard interop/*/*.py)

.PHONY: lint-python

$(PYTHON_TOOLS)/bin/mypy:
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install -q ruff==0.17.8 mypy==2.5.0

lint:: lint-python

lint-python: $(PYTHON_TOOLS)/bin/mypy
	$(PYTHON_TOOLS)/bin/ruff check --no-cache $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/mypy --strict --ignore-missing-imports --cache-dir=/dev/null $(PYTHON_FILES)
