"""Runs every check of scim2-tester, and prints the outcomes as JSON."""

import json
import sys

from httpx2 import Client
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import check_server

url, token = sys.argv[1:]
http = Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=120)
results = check_server(SyncSCIMClient(http), seed=1)
print(json.dumps([[result.status.name, f"{result.title}: {result.reason}"] for result in results]))
