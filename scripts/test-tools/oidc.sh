#!/usr/bin/env bash
# Installs a real OpenID provider, and a reader of QR codes.
exec "$(dirname "$0")/npm-install" oidc oidc-provider@9.16.1 jsqr@1.4.0
