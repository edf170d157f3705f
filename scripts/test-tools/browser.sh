#!/usr/bin/env bash
# Installs what the browser tests and the type check need. The browser itself is the system's Chromium.
set -euo pipefail

folder="${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}/browser"
packages=(playwright-core@1.66.1 axe-core@4.14.1 typescript@7.1.2)

if [[ "$(cat "$folder/installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  mkdir -p "$folder"
  npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund "${packages[@]}"
  echo "${packages[*]}" >"$folder/installed"
fi
