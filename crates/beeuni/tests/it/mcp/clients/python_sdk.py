"""Relays lines of JSON to the official Python SDK. Arguments: URL TOKEN auto|legacy."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def relay(url, token, mode):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120) as http:
        async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            while line := await asyncio.to_thread(sys.stdin.readline):
                call = json.loads(line)
                result = await (client.call_tool(call["name"], call["arguments"]) if call else client.list_tools())
                print(result.model_dump_json(by_alias=True), flush=True)


asyncio.run(relay(*sys.argv[1:]))
