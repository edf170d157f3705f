# Sourced by the other scripts: moves to the top of the clone, and says where builds and tools go.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export BEEUNI_TEST_TOOLS=${BEEUNI_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/beeuni-tests}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$BEEUNI_TEST_TOOLS/target}
export PATH=$PATH:/usr/sbin
mkdir -p "$BEEUNI_TEST_TOOLS"

# Installs whichever of these Debian packages are missing.
need_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}
