#!/usr/bin/env bash
# Installs the real MCP clients and the conformance suite. They need Node 22.
set -euo pipefail

folder=${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}/clients
python_packages=(mcp==2.4.1)
npm_packages=(
  @modelcontextprotocol/sdk@1.32.3
  @modelcontextprotocol/inspector@2.19.0
  @modelcontextprotocol/conformance@0.2.0-alpha.12
  @openai/codex@0.177.4
  @anthropic-ai/claude-code@2.1.358
)
wanted="${python_packages[*]} ${npm_packages[*]}"
[[ ! -x "$folder/bin/node" || "$(cat "$folder/installed" 2>/dev/null)" != "$wanted" ]] || exit 0

mkdir -p "$folder/bin"
node=$folder/node/bin/node
if (($(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0) >= 22)); then
  node=$(node -p process.execPath)
elif [[ ! -x "$node" ]]; then
  command -v micromamba >/dev/null || {
    echo "The MCP clients need Node 22 or newer. Put it on the PATH (https://nodejs.org/en/download), or install" \
      "micromamba (https://mamba.readthedocs.io), with which this script fetches it. Then run this again." >&2
    exit 1
  }
  micromamba create -q -y -p "$folder/node" -c conda-forge nodejs=22
fi
ln -sf "$node" "$folder/bin/node"

python3 -m venv "$folder/venv"
"$folder/venv/bin/pip" install -q --disable-pip-version-check "${python_packages[@]}"
PATH=$folder/bin:$PATH npm install --prefix "$folder" --save-exact --no-audit --no-fund --loglevel=error "${npm_packages[@]}"
echo "$wanted" >"$folder/installed"
