//! The server's own mail, through the operator's SMTP server.

use std::time::Duration;

use beeuni_api::RequestId;
use beeuni_core::{Error, Result};
use lettre::{
    Message, SmtpTransport, Transport,
    message::{Mailbox, header::ContentType},
};
use url::{Host, Url};

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct MailSettings {
    /// The server that sends invitations and password resets: smtp://user:password@host (STARTTLS) or smtps://…
    #[arg(long, env = "BEEUNI_SMTP_URL", value_name = "URL", hide_env_values = true, requires = "mail_from")]
    smtp_url: Option<String>,

    /// The sender of those mails, such as "Beeuni <beeuni@example.com>"
    #[arg(long, env = "BEEUNI_MAIL_FROM", value_name = "ADDRESS", requires = "smtp_url")]
    mail_from: Option<Mailbox>,
}

#[derive(Clone)]
pub(crate) struct Mailer {
    transport: SmtpTransport,
    from: Mailbox,
}

impl Mailer {
    /// No error repeats the URL, which holds a password.
    pub(crate) fn new(MailSettings { smtp_url, mail_from }: MailSettings) -> Result<Option<Self>> {
        let Some((url, from)) = smtp_url.zip(mail_from) else { return Ok(None) };
        let unusable = |cause: String| {
            Error::internal(format!("cannot use --smtp-url ({cause}). Write it as smtp://user:password@host:587"))
        };
        let url = Url::parse(url.trim()).map_err(|error| unusable(error.to_string()))?;
        let builder = SmtpTransport::from_url(with_tls(url).as_str()).map_err(|error| unusable(error.to_string()))?;
        Ok(Some(Self { transport: builder.timeout(Some(TIMEOUT)).build(), from }))
    }

    /// The error is for the operator: it can name hosts and users.
    pub(crate) async fn send(&self, to: &str, subject: &str, text: String) -> Result<()> {
        let message = Message::builder()
            .message_id(Some(format!("<{}@{}>", RequestId::generate(), self.from.email.domain())))
            .from(self.from.clone())
            .to(Mailbox::new(None, to.parse().map_err(Error::internal)?))
            .subject(subject)
            .header(ContentType::TEXT_PLAIN)
            .body(text)
            .map_err(Error::internal)?;
        let transport = self.transport.clone();
        tokio::task::spawn_blocking(move || transport.send(&message)).await?.map(drop).map_err(Error::internal)
    }
}

/// Links and the password cross a network in the clear only where the operator says so.
fn with_tls(mut url: Url) -> Url {
    let is_local = match url.host_str().map(Host::parse) {
        Some(Ok(Host::Domain(name))) => name == "localhost",
        Some(Ok(Host::Ipv4(address))) => address.is_loopback(),
        Some(Ok(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    };
    match url.query() {
        Some("tls=none") => url.set_query(None),
        None if url.scheme() == "smtp" && !is_local => url.set_query(Some("tls=required")),
        _ => {}
    }
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_required_beyond_this_machine_unless_it_is_turned_off() {
        for (given, used) in [
            ("smtp://user:secret@mail.example.com", "smtp://user:secret@mail.example.com?tls=required"),
            ("smtp://mail.example.com:25?tls=none", "smtp://mail.example.com:25"),
            ("smtps://mail.example.com", "smtps://mail.example.com"),
            ("smtp://127.0.0.1:2525", "smtp://127.0.0.1:2525"),
            ("smtp://localhost", "smtp://localhost"),
        ] {
            assert_eq!(with_tls(given.parse().unwrap()).as_str(), used);
        }
    }
}
