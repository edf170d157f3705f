type Cause<'a> = &'a (dyn std::error::Error + 'static);

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A rule forbids the address. Trying again will not help.
    #[error("{0}")]
    Refused(String),
    #[error("Cannot reach {address}: {cause}.")]
    Unreachable { address: String, cause: String },
    /// A connection was made, and no response came on it.
    #[error("Lost the connection to {address}: {cause}.")]
    Lost { address: String, cause: String },
}

impl Error {
    pub(crate) fn reaching(address: &str, error: Cause<'_>) -> Self {
        let cause = root_cause(error);
        cause
            .downcast_ref()
            .cloned()
            .unwrap_or_else(|| Self::Unreachable { address: address.into(), cause: cause.to_string() })
    }
}

/// Libraries wrap the telling cause, and our own refusals, in vaguer errors.
pub(crate) fn root_cause(error: Cause<'_>) -> Cause<'_> {
    error.source().map_or(error, root_cause)
}
