//! Model providers, and the one path that model calls take.
