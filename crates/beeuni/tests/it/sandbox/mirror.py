"""Serves a git repository, a Python package and an npm package on loopback, and prints its URL.

Usage: mirror.py http|https, in a folder to fill. With https it makes ca.pem, an authority that nothing else trusts.
"""

import http.server
import json
import pathlib
import ssl
import subprocess
import sys
import zipfile

scheme = sys.argv[1]
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
url = f"{scheme}://127.0.0.1:{server.server_port}"


def shell(script):
    subprocess.run(["bash", "-ec", script], check=True, capture_output=True)


shell("""
    git init source; echo from git > source/file; git -C source add file
    git -C source -c user.name=Tester -c user.email=tester@example.com commit -m Start
    git clone --bare source honey.git; git -C honey.git update-server-info
    mkdir -p simple/honey npm package
    printf '#!/usr/bin/env node\\nconsole.log("from npm")' > package/main.js
""")

with zipfile.ZipFile("simple/honey/honey-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("honey.py", "print('from pip')")
    wheel.writestr("honey-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: honey\nVersion: 1.0\n")
    wheel.writestr("honey-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("honey-1.0.dist-info/RECORD", "")

package = {"name": "honey", "version": "1.0.0", "bin": {"honey": "main.js"}}
pathlib.Path("package/package.json").write_text(json.dumps(package))
shell("tar -czf honey.tgz package")
versions = {"1.0.0": {**package, "dist": {"tarball": f"{url}/honey.tgz"}}}
pathlib.Path("npm/honey").write_text(json.dumps({"name": "honey", "dist-tags": {"latest": "1.0.0"}, "versions": versions}))

if scheme == "https":
    # Through a proxy, npm looks for localhost in the certificate of any host that is named by its address.
    shell("""
        issue() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "$@"; }
        issue -subj /CN=Authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign
        issue -subj /CN=Mirror -keyout mirror.key -out mirror.pem -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1,DNS:localhost -addext basicConstraints=CA:FALSE
    """)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("mirror.pem", "mirror.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)

print(url, flush=True)
server.serve_forever()
