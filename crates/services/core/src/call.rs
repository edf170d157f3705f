//! What a handler is given.

use beeuni_api::{Operation, Permit, Request};

use crate::{Allowed, audit::Writer};

/// A call that has been authenticated and authorized.
pub struct Call<O: Operation<Requires: Permit>> {
    pub proof: Allowed<O::Requires>,
    pub input: O,
    pub writer: Writer,
    /// For its headers. Only a raw operation or an upload finds the body unread.
    pub request: Request,
}

/// A call that anyone may make. It is audited once the handler learns who made it.
pub struct PublicCall<O> {
    pub input: O,
    pub writer: Writer,
    pub request: Request,
}
