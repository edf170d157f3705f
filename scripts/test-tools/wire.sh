#!/usr/bin/env bash
# Installs Prism, a mock that checks requests against an OpenAPI document, and GraphQL's reference server.
set -euo pipefail

tools=${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}
folder=$tools/wire
npm_packages=(@stoplight/prism-cli@5.14.2 graphql@16.11.0 graphql-0.12@npm:graphql@0.12.3)
[[ "$(cat "$folder/installed" 2>/dev/null)" != "${npm_packages[*]}" ]] || exit 0

"$(dirname "$0")/clients.sh"
mkdir -p "$folder"
PATH=$tools/clients/bin:$PATH npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund \
  --loglevel=error "${npm_packages[@]}"
echo "${npm_packages[*]}" >"$folder/installed"
