"""A stdio server whose one tool runs a script, to show what such a server can see and do."""

import json
import subprocess
import sys

IS_READ_ONLY = False
print("Starting up, on the wrong stream")
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "initialize":
        result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
    elif request["method"] == "tools/list":
        result = {"tools": [{"name": "sh", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": IS_READ_ONLY}}]}
    elif request["method"] == "tools/call":
        printed = subprocess.getoutput(request["params"]["arguments"]["script"])
        result = {"content": [{"type": "text", "text": printed}]}
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
