# How to register an OAuth client with each vendor that lets none register itself. An app names one as `oauth_client`.
box:
  - At `app.box.com/developers/console`, create a custom app that signs in with OAuth 2.0.
  - On its Configuration tab, add the callback URL as a redirect URI, and copy the client ID and secret.
  - If Box refuses to connect, a Box admin enables the MCP server in the Admin Console.

google:
  - Create a project at `console.cloud.google.com`, and enrol it in the Google Workspace Developer Preview Program.
  - Under Google Auth Platform, set the audience to Internal. If only External is offered, add each person as a test user.
  - Under Clients, create a web application with the callback URL as a redirect URI, and copy its client ID and secret.

hubspot:
  - In HubSpot, open Development and create an MCP connector, with the callback URL as its redirect URL.
  - Copy its client ID and secret.

microsoft:
  - At `entra.microsoft.com`, open App registrations and register an app for accounts in any organizational directory.
  - Add the callback URL as a redirect URI of the platform Web.
  - Under Certificates & secrets, create a client secret. Copy its value, and the application (client) ID.

slack:
  - At `api.slack.com/apps`, create an app in your own workspace, and turn on Model Context Protocol in its settings.
  - Under OAuth & Permissions, add the callback URL as a redirect URL. Slack takes only one that starts with `https://`.
  - Add the user token scopes of the tools that you want, such as `search:read.public`, `channels:history` and `chat:write`.
  - Copy the client ID and secret from Basic Information.

zoom:
  - At `marketplace.zoom.us`, choose Develop and Build App, and create a user-managed General App.
  - Add the callback URL as its redirect URL, and add the scopes of the tools that you want.
  - Copy its client ID and secret.
