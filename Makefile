PYTHON ?= python3
BIN := .venv/bin
STUBS ?= core

.PHONY: stubs

stubs:
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(STUBS) --mypy_out=quiet:$(STUBS) proto/fairmirror/v1/*.proto
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto --grpc_python_out=$(STUBS) --mypy_grpc_out=quiet:$(STUBS) $$(grep -l '^service' proto/fairmirror/v1/*.proto)
