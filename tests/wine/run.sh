#!/usr/bin/env bash
# Runs the demo, the commands and the tests of processes under Wine. Run by `make wine`; arguments go to pytest.
set -euo pipefail

# Wine's Python does not start on every kind of standard stream, but it does on pipes.
windows() { : | wine "$scripts/$1" "${@:2}" 2>&1 | cat; }
farm() { echo "> farm $*"; windows farm.exe "$@"; }
scripts=$PWD/.wine/venv/Scripts
# Compiling every module anew makes each command take ten seconds.
unset PYTHONDONTWRITEBYTECODE

# Wine's services start now and stay, as they would otherwise inherit a pipe and keep it open.
wineserver --persistent || true
trap 'wineserver --kill' EXIT
wine cmd /c exit < /dev/null > /dev/null 2>&1

if [ $# = 0 ]; then
    rm -rf .wine/farm-demo
    (
        cd .wine
        FARM_METRICS=127.0.0.1:0 farm demo --json --duration 10m > demo.log &
        export FARM_CONFIG=farm-demo/farm.toml
        until [ -e farm-demo/demo.state/control.json ]; do kill -0 $!; sleep 1; done
        farm wait --timeout 2m
        farm status
        farm say "hand0*" "Hello, all"
        farm fellowship status
        farm down hand02 --wait
        farm why hand02
        farm reload
        farm stop
        wait $!
        farm history --account hand02
    )
    set -- tests/end_to_end tests/farm/control tests/farm/cli/test_{streams,log}.py \
        tests/farm/cli/commands/test_{accounts,decode}.py tests/actors/test_{control,system}.py
fi
windows python.exe -m pytest "$@"
