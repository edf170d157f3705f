keywords: git source code repository developer
apps:
  - id: github
    name: GitHub
    description: Repositories, issues, pull requests, reviews and Actions runs.
    docs_url: https://github.com/github/github-mcp-server
    setup:
      - >-
        Create a personal access token at `github.com/settings/personal-access-tokens`, with the repositories and
        permissions that agents need.
    connector:
      provider: mcp
      url: https://api.githubcopilot.com/mcp/
      auth: { type: bearer }

  - id: gitlab
    name: GitLab
    description: Projects, issues, merge requests and CI pipelines on GitLab.com.
    docs_url: https://github.com/gitlabhq/gitlabhq/blob/master/doc/user/model_context_protocol/mcp_server.md
    setup:
      - An owner allows access to the MCP server in the settings of the top-level group.
      - For your own GitLab, set the connector's `url` to its address followed by `/api/v4/mcp`.
    connector:
      provider: mcp
      url: https://gitlab.com/api/v4/mcp
      auth: { type: oauth }

  - id: buildkite
    name: Buildkite
    description: CI pipelines, builds, job logs and test results.
    docs_url: https://github.com/buildkite/skills
    connector:
      provider: mcp
      url: https://mcp.buildkite.com/mcp
      auth: { type: oauth }

  - id: postman
    name: Postman
    description: API collections, specifications, environments and mocks.
    docs_url: https://github.com/postmanlabs/postman-mcp-server
    connector:
      provider: mcp
      url: https://mcp.postman.com/minimal
      auth: { type: oauth }

  - id: expo
    name: Expo
    description: Builds, workflows and documentation for React Native mobile apps.
    docs_url: https://github.com/expo/skills
    connector:
      provider: mcp
      url: https://mcp.expo.dev/mcp
      auth: { type: oauth }

  - id: hugging-face
    name: Hugging Face
    description: Search machine learning models, datasets, papers and Spaces.
    docs_url: https://github.com/huggingface/hf-mcp-server
    setup:
      - Create an access token at `huggingface.co/settings/tokens`.
    connector:
      provider: mcp
      url: https://huggingface.co/mcp
      auth: { type: bearer }

  - id: context7
    name: Context7
    description: Current documentation and examples for open-source libraries.
    docs_url: https://github.com/upstash/context7
    connector:
      provider: mcp
      url: https://mcp.context7.com/mcp

  - id: microsoft-learn
    name: Microsoft Learn
    description: Search and read the documentation of Azure, .NET and other Microsoft products.
    docs_url: https://github.com/MicrosoftDocs/mcp
    connector:
      provider: mcp
      url: https://learn.microsoft.com/api/mcp
      auth: { type: none }
