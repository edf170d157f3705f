//! The built-in agent's loop and tools.
