PYTHON ?= python3
BIN := .venv/bin
STUBS ?= core
PROTOS := $(wildcard proto/fairmirror/v1/*.proto)
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test test-live check stubs dashboards lock calibrate chaos bench images

install: .venv/main.installed

demo: install
	$(BIN)/fairmirror demo $(ARGS)

test: .venv/dev.installed
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

test-live: .venv/dev.installed
	@test -n "$(URL)" || { echo "usage: make test-live URL=http://127.0.0.1:8000/v1 [MODEL=name]"; exit 2; }
	LIVE_URL=$(URL) LIVE_MODEL=$(or $(MODEL),default) $(BIN)/pytest -m live -s tests/stack/test_live.py

check: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	fresh=$$(mktemp -d) && $(MAKE) -s stubs STUBS=$$fresh && \
	  diff -r -x __init__.py -x __pycache__ $$fresh/fairmirror/v1 core/fairmirror/v1 && rm -r $$fresh

stubs: .venv/dev.installed
	$(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(STUBS) --mypy_out=quiet:$(STUBS) $(PROTOS)
	$(BIN)/python -m grpc_tools.protoc -Iproto --grpc_python_out=$(STUBS) --mypy_grpc_out=quiet:$(STUBS) \
	  $(shell grep -l '^service' $(PROTOS))

dashboards: .venv/dev.installed
	$(BIN)/python -m deploy.grafana.generate

lock:
	requirements/lock.sh $(ARGS)

calibrate: .venv/dev.installed
	$(BIN)/python -m bench.calibrate $(ARGS)

chaos: .venv/dev.installed
	$(BIN)/python -m bench.chaos $(ARGS)

bench: .venv/dev.installed
	$(BIN)/python -m bench $(ARGS)

images: .venv/dev.installed
	$(BIN)/python deploy/check_images.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes -r requirements/build.txt -r $<
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
