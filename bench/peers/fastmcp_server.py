"""FastMCP's `from_openapi`, as its docs set it up: `fastmcp_server.py DESCRIPTION BASE_URL [PORT]`.

With no port it prints the milliseconds that reading the description took, imports aside, and ends.
"""

import json
import sys
import time
from pathlib import Path

import httpx2
import yaml
from fastmcp import FastMCP
from fastmcp.server.providers import openapi  # noqa: F401 (so that it is not imported on the clock)

file, base_url, *port = sys.argv[1:]
client = httpx2.AsyncClient(base_url=base_url, trust_env=False)
start = time.perf_counter()
text = Path(file).read_bytes()
description = json.loads(text) if file.endswith(".json") else yaml.load(text, yaml.CSafeLoader)
server = FastMCP.from_openapi(openapi_spec=description, client=client)
if port:
    server.run(
        "http", port=int(port[0]), path="/v1/mcp", stateless_http=True, json_response=True, show_banner=False,
        log_level="error",
    )
else:
    print((time.perf_counter() - start) * 1000)
