#!/usr/bin/env bash
# Installs scim2-tester, which checks a SCIM server against the RFCs.
set -euo pipefail

folder=${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}/scim
packages=(scim2-tester==0.6.5 scim2-client==0.14.1 scim2-models==0.12.4 httpx2==2.18.4)
[[ "$(cat "$folder/installed" 2>/dev/null)" != "${packages[*]}" ]] || exit 0

python3 -m venv "$folder"
"$folder/bin/pip" install -q --disable-pip-version-check "${packages[@]}"
echo "${packages[*]}" >"$folder/installed"
