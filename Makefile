PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PROFILE ?= smoke

.PHONY: book test lint lab install

book: install
	$(BIN)/rgbdlab book --profile $(PROFILE) $(if $(DATA),--data "$(DATA)")

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/nbstripout --verify --keep-id book/*.ipynb book/*/*.ipynb

lab: install
	$(BIN)/jupyter lab book/

install: $(VENV)/.installed

# sam2 ships as source and imports torch to build. Without isolation it
# uses the torch that is there, instead of downloading a second one.
$(VENV)/.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade setuptools wheel
	$(BIN)/pip install --quiet -e ".[book,depth,test]"
	$(BIN)/pip install --quiet --no-deps --group oracle
	SAM2_BUILD_CUDA=0 $(BIN)/pip install --quiet --no-build-isolation -e ".[sam2]"
	touch $@
