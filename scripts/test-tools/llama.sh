#!/usr/bin/env bash
# Installs llama.cpp's server, and a model that is just large enough to prove the wire format.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
prefix=${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}/llama

[ -x "$prefix/bin/llama-server" ] || micromamba create -q -y -p "$prefix" -c conda-forge 'llama.cpp=9222=cpu*'
[ ! -f "$prefix/model.gguf" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install -q gguf==0.19.0 huggingface_hub==2.9.0
"$work/venv/bin/hf" download --quiet --local-dir "$work/model" HuggingFaceTB/SmolLM2-135M-Instruct \
    config.json model.safetensors tokenizer.json tokenizer_config.json
"$work/venv/bin/python" "$here/smollm_to_gguf.py" "$work/model" "$prefix/model.part"
mv "$prefix/model.part" "$prefix/model.gguf"
