#!/usr/bin/env bash
# Installs Prism, a mock that checks requests against an OpenAPI document, and GraphQL's reference server.
exec "$(dirname "$0")/npm-install" wire @stoplight/prism-cli@5.14.2 graphql@16.11.0 graphql-0.12@npm:graphql@0.12.3
