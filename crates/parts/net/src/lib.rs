//! The one outbound client and proxy, with the address guard.
