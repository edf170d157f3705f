#!/usr/bin/env bash
# Fetches the default embedding model, which the tests read as a folder and serve from a hub of their own.
set -euo pipefail

folder=${BEEUNI_TEST_TOOLS:-$HOME/.cache/beeuni-tests}/embedding
model=sentence-transformers/all-MiniLM-L6-v2
commit=1110a243fdf4706b3f48f1d95db1a4f5529b4d41

for file in 1_Pooling/config.json config.json tokenizer.json model.safetensors; do
  [ ! -f "$folder/$file" ] || continue
  curl -fsSL --retry 3 --create-dirs -o "$folder/$file.part" "${HF_ENDPOINT:-https://huggingface.co}/$model/resolve/$commit/$file"
  mv "$folder/$file.part" "$folder/$file"
done
