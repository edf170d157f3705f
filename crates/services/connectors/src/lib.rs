//! Connectors: their actions, accounts, approvals and catalogue.
