# Installs into the working folder. Lock files are left out, as they name the registry.
set -e
printf '%s\n' "$NPMRC" >~/.npmrc
# Native modules build against the headers beside Node.js, since no others can be downloaded.
prefix=$(dirname "$(command -v node)")/..
if [ -d "$prefix/include/node" ]; then export npm_config_nodedir=$prefix; fi
npm install --prefix . --no-package-lock --no-audit --no-fund --no-update-notifier --loglevel=error "$@"
rm -f node_modules/.package-lock.json
