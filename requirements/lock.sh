#!/bin/sh
# Writes every lock from pyproject.toml. Pins stay as they are unless you pass --upgrade or --upgrade-package NAME.
set -eu
cd "$(dirname "$0")/.."

lock() {
  name=$1
  shift
  "${UV:-uv}" pip compile --quiet --generate-hashes --universal --python-version 3.11 --no-annotate \
    --custom-compile-command requirements/lock.sh --output-file "requirements/$name.txt" "$@"
}

# The others take their versions from dev.txt, so that what ships is what was tested.
tested=--constraints=requirements/dev.txt
lock dev pyproject.toml requirements/build.in --all-extras "$@"
lock build requirements/build.in $tested
lock main pyproject.toml $tested
lock gateway pyproject.toml $tested --excludes requirements/gateway.without
lock estimator pyproject.toml $tested --excludes requirements/estimator.without
