#!/usr/bin/env bash
# Installs Vite, the dev server that the tests of previews run in a sandbox.
exec "$(dirname "$0")/npm-install" vite vite@8.4.6
