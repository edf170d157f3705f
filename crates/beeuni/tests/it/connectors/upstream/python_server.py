"""Notes, on the official Python SDK. Its argument is stdio, http, sse or oauth. Over HTTP it prints its URL."""

import secrets
import socket
import sys
import time
from typing import Annotated

import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.auth import OAuthToken
from mcp.types import ToolAnnotations
from pydantic import Field

mode = sys.argv[1]
listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"


class Authority:
    """Approves everyone. The SDK itself checks the client, the redirect and PKCE."""

    clients, codes, access, refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex()
        granted = params.model_dump(exclude={"state"})
        self.codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=time.time() + 600, **granted)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, grant, *_):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        granted = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
        self.access[access] = AccessToken(token=access, **granted)
        self.refresh[refresh] = RefreshToken(token=refresh, **granted)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code


auth = AuthSettings(
    issuer_url=origin,
    resource_server_url=f"{origin}/mcp",
    validate_token_resource=True,
    required_scopes=["notes"],
    client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=["notes"]),
)
guard = {"auth": auth, "auth_server_provider": Authority()} if mode == "oauth" else {}
server = MCPServer("notes", log_level="WARNING", **guard)
reads = ToolAnnotations(read_only_hint=True)
notes = []


@server.tool(name="addNote", annotations=ToolAnnotations(destructive_hint=False))
def add_note(text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})]) -> dict[str, list[str]]:
    """Add a note."""
    notes.append(text)
    return {"notes": notes}


@server.tool()
def wipe():
    raise ToolError("The notes are locked.")


@server.tool(annotations=reads, structured_output=False)
async def version(context: Context):
    await context.report_progress(1)
    return context.protocol_version


@server.tool(annotations=reads)
def picture():
    return ["A dot.", Image(data=b"dot", format="png")]


@server.tool(annotations=reads, structured_output=False)
def expire_token(context: Context):
    Authority.access.clear()
    return context.headers["authorization"]


if mode == "stdio":
    server.run()
else:
    print(f"{origin}/{'sse' if mode == 'sse' else 'mcp'}", flush=True)
    app = server.sse_app() if mode == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
