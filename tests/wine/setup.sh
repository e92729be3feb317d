#!/usr/bin/env bash
# Installs Windows's Python and this checkout under Wine, in .wine. Run by `make wine`, which sets Wine's variables.
set -euo pipefail
python=.wine/python
packages=.wine/venv/Lib/site-packages

[ -d $python ] || micromamba create --yes --quiet --platform win-64 --prefix "$PWD/$python" -c conda-forge python=3.12

# Wine 8 lacks three things that Python and its wheels use: WMI queries, CopyFile2 and ProcessPrng.
rm -f $python/DLLs/_wmi.pyd
sed -i 's/hasattr(_winapi, "CopyFile2")/False/' $python/Lib/shutil.py
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > .wine/bcryptprimitives.def
x86_64-w64-mingw32-ld --shared --entry 0 -o $python/bcryptprimitives.dll .wine/bcryptprimitives.def

# The null driver lets a hidden window exist without a display.
wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f < /dev/null > /dev/null 2>&1

rm -rf .wine/venv
: | wine $python/python.exe -m venv --without-pip .wine/venv 2>&1 | cat
# The host's pip is much quicker, but it leaves out what only Windows needs, so that is named here.
"$1" -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --target $packages \
    --platform win_amd64 --python-version 3.12 --only-binary :all: --no-compile \
    '.[dev]' colorama pywin32-ctypes editables hatchling pip
rm -r $packages/farm $packages/actors $packages/acfarm-*
: | wine .wine/venv/Scripts/python.exe -m pip install --quiet --no-index --no-deps --no-build-isolation \
    --editable . 2>&1 | cat
wineserver --wait
