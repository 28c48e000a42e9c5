# Makes the working folder a virtual environment that falls back on the runtime's packages, so
# that pip installs only what the runtime lacks.
set -e
site='import sysconfig; print(sysconfig.get_path("purelib"))'
python -m venv --without-pip .
python -c "$site" >"$(bin/python -c "$site")/runtime.pth"
printf '#!/bin/sh\nexec %s/bin/python -m pip "$@"\n' "$PWD" | tee bin/pip >bin/pip3
chmod +x bin/pip bin/pip3
bin/pip install --quiet --no-input --no-cache-dir --disable-pip-version-check "$@"
