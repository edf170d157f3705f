keywords: chat messaging
apps:
  - id: slack
    name: Slack
    description: Search a workspace, read channels and threads, and send messages as yourself.
    docs_url: https://github.com/slackapi/slack-mcp-plugin
    oauth_client: slack
    connector:
      provider: mcp
      url: https://mcp.slack.com/mcp
      auth: { type: oauth }

  - id: microsoft-teams
    aliases: [teams]
    name: Microsoft Teams
    description: Read and send messages in chats and channels.
    docs_url: https://github.com/microsoftgraph/msgraph-sdk-powershell/blob/HEAD/openApiDocs/v1.0/Teams.yml
    oauth_client: microsoft
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/microsoftgraph/msgraph-sdk-powershell/HEAD/openApiDocs/v1.0/Teams.yml
      base_url: https://graph.microsoft.com/v1.0
      auth:
        type: oauth
        authorization_url: https://login.microsoftonline.com/common/oauth2/v2.0/authorize
        token_url: https://login.microsoftonline.com/common/oauth2/v2.0/token
        scopes: [offline_access, Chat.ReadWrite, ChannelMessage.Send, Channel.ReadBasic.All, Team.ReadBasic.All]

  - id: discord
    name: Discord
    description: Read and send messages, and manage channels, roles and members, as a bot.
    docs_url: https://github.com/discord/discord-api-spec
    setup:
      - Create an application at `discord.com/developers/applications`, and install its bot on your server.
      - Copy the token from the application's Bot page.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/discord/discord-api-spec/main/specs/openapi.json
      base_url: https://discord.com/api/v10
      auth:
        type: api_key
        name: Authorization
        prefix: "Bot "

  - id: google-chat
    name: Google Chat
    description: Search spaces and conversations, and send messages.
    docs_url: https://developers.google.com/workspace/guides/configure-mcp-servers
    oauth_client: google
    setup:
      - Under APIs & Services, enable the Google Chat API and the Google Chat MCP API.
      - On the Google Chat API's Configuration page, set up a Chat app with interactive features off.
    connector:
      provider: mcp
      url: https://chatmcp.googleapis.com/mcp/v1
      auth:
        type: oauth
        scopes:
          - https://www.googleapis.com/auth/chat.spaces.readonly
          - https://www.googleapis.com/auth/chat.memberships.readonly
          - https://www.googleapis.com/auth/chat.messages.readonly
          - https://www.googleapis.com/auth/chat.messages.create
          - https://www.googleapis.com/auth/chat.users.readstate.readonly
        params: { access_type: offline, prompt: consent }

  - id: twilio
    name: Twilio
    description: Send SMS and WhatsApp text messages, and make phone calls.
    docs_url: https://github.com/twilio/twilio-oai
    setup:
      - The user name is your Account SID, and the password is its auth token. The Twilio Console shows both.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/twilio/twilio-oai/main/spec/json/twilio_api_v2010.json
      base_url: https://api.twilio.com
      auth: { type: basic }
