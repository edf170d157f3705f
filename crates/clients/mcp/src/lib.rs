//! The MCP protocol and its tools.
