//! Signals, for a command that must first give the terminal back.

/// Ends when the process is told to, with the exit code that a shell would report. From its first poll, those signals
/// no longer end the process.
pub async fn told_to_end() -> u8 {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::terminate()];
        if let [Ok(mut hangup), Ok(mut interrupt), Ok(mut terminate)] = kinds.map(signal) {
            return tokio::select! {
                _ = hangup.recv() => 129,
                _ = interrupt.recv() => 130,
                _ = terminate.recv() => 143,
            };
        }
    }
    std::future::pending().await
}
