//! The guest, its protocol and the local sandbox provider.
