keywords: mail email e-mail
apps:
  - id: gmail
    name: Gmail
    description: Search and read your inbox, write drafts, and send email.
    docs_url: https://developers.google.com/workspace/guides/configure-mcp-servers
    oauth_client: google
    setup:
      - Under APIs & Services, enable the Gmail API and the Gmail MCP API.
    connector:
      provider: mcp
      url: https://gmailmcp.googleapis.com/mcp/v1
      auth:
        type: oauth
        scopes:
          - https://www.googleapis.com/auth/gmail.readonly
          - https://www.googleapis.com/auth/gmail.compose
        params: { access_type: offline, prompt: consent }

  - id: outlook
    name: Outlook Mail
    description: Read, draft and send email in a Microsoft 365 inbox. Actions take your address as `user-id`. To send, create a message and then send that draft.
    docs_url: https://github.com/microsoftgraph/msgraph-sdk-powershell/blob/HEAD/openApiDocs/v1.0/Mail.yml
    oauth_client: microsoft
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/microsoftgraph/msgraph-sdk-powershell/HEAD/openApiDocs/v1.0/Mail.yml
      base_url: https://graph.microsoft.com/v1.0
      auth:
        type: oauth
        authorization_url: https://login.microsoftonline.com/common/oauth2/v2.0/authorize
        token_url: https://login.microsoftonline.com/common/oauth2/v2.0/token
        scopes: [offline_access, Mail.ReadWrite, Mail.Send]

  - id: resend
    name: Resend
    description: Send transactional email and broadcasts, and manage domains and contacts.
    docs_url: https://github.com/resend/resend-openapi
    setup:
      - Create an API key at `resend.com/api-keys`.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/resend/resend-openapi/main/resend.json
      base_url: https://api.resend.com
      auth: { type: bearer }

  - id: sendgrid
    name: SendGrid
    description: Send transactional email, with templates and attachments.
    docs_url: https://github.com/twilio/sendgrid-oai
    setup:
      - Create an API key with the Mail Send permission, in SendGrid's settings.
      - For an EU subuser, set the connector's `base_url` to `https://api.eu.sendgrid.com`.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/twilio/sendgrid-oai/main/spec/json/tsg_mail_v3.json
      base_url: https://api.sendgrid.com
      auth: { type: bearer }

  - id: agentmail
    name: AgentMail
    description: Give an agent its own inbox, to send and receive email.
    docs_url: https://github.com/agentmail-to/agentmail-mcp
    connector:
      provider: mcp
      url: https://mcp.agentmail.to/mcp
      auth: { type: oauth }

  - id: klaviyo
    name: Klaviyo
    description: Marketing campaigns, newsletters, flows, lists and profiles.
    docs_url: https://github.com/klaviyo/openapi
    setup:
      - Create a private API key in Klaviyo's settings.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/klaviyo/openapi/main/openapi/stable.json
      base_url: https://a.klaviyo.com
      auth:
        type: api_key
        name: Authorization
        prefix: "Klaviyo-API-Key "
