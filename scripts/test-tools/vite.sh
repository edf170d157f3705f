#!/usr/bin/env bash
# Installs Vite, the dev server that the tests of previews run in a sandbox.
set -euo pipefail

tools=${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}
folder=$tools/vite
package=vite@8.4.6
[[ "$(cat "$folder/installed" 2>/dev/null)" != "$package" ]] || exit 0

"$(dirname "$0")/clients.sh"
mkdir -p "$folder"
PATH=$tools/clients/bin:$PATH npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund \
  --loglevel=error "$package"
echo "$package" >"$folder/installed"
