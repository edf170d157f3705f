//! A person's password, second factor and browsers.

use std::fmt::Write;

use askama::Template;
use beeuni_api::{
    Plaintext, Problem,
    security::{
        Browser, ChangePassword, ConfirmTotp, DisableTotp, GetSecurity, ListBrowsers, NewTotp, RenewRecoveryCodes,
        Security, SignOutBrowser, SignOutOtherBrowsers, StartTotp,
    },
};
use qrcode::{Color, QrCode};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

/// Scanners need a blank border this many modules wide.
const QUIET_ZONE: usize = 4;

#[derive(Template)]
#[template(path = "security.html")]
struct SecurityPage {
    visit: Visit,
    frame: Frame,
    /// Absent under single sign-on.
    security: Option<Security>,
    browsers: Vec<Browser>,
    recovery_codes: Vec<Plaintext>,
    has_changed_password: bool,
}

impl SecurityPage {
    async fn load(visit: Visit) -> Result<Self> {
        let frame = Frame::load(&visit).await?;
        let security = if frame.me.by_sso { None } else { Some(visit.call(GetSecurity {}).await?) };
        let browsers = visit.call(ListBrowsers {}).await?.browsers;
        Ok(Self { visit, frame, security, browsers, recovery_codes: Vec::new(), has_changed_password: false })
    }

    fn recovery_lines(&self) -> String {
        self.recovery_codes.iter().map(Plaintext::expose).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Template)]
#[template(path = "authenticator.html")]
struct AuthenticatorPage {
    visit: Visit,
    frame: Frame,
    totp: NewTotp,
    /// The QR code's side in modules, and its dark ones as an SVG path.
    side: usize,
    modules: String,
}

async fn show_authenticator(visit: Visit, totp: NewTotp) -> Result {
    let code = QrCode::new(totp.uri.expose()).map_err(|_| Problem::invalid_input("Start the set-up again."))?;
    let (width, mut modules) = (code.width(), String::new());
    for (at, _) in code.into_colors().into_iter().enumerate().filter(|(_, colour)| *colour == Color::Dark) {
        let _ = write!(modules, "M{} {}h1v1h-1z", at % width + QUIET_ZONE, at / width + QUIET_ZONE);
    }
    render(&AuthenticatorPage { frame: Frame::load(&visit).await?, visit, totp, side: width + 2 * QUIET_ZONE, modules })
}

fn typed(visit: &Visit, name: &str) -> Plaintext {
    visit.form.text(name).into()
}

pub async fn show(visit: Visit) -> Result {
    // The API shows the secret once, so after a wrong code it comes from the form.
    if visit.action() == "confirm" {
        let totp = NewTotp { secret: typed(&visit, "secret"), uri: typed(&visit, "uri") };
        return show_authenticator(visit, totp).await;
    }
    render(&SecurityPage::load(visit).await?)
}

pub async fn change_password(visit: Visit) -> Result {
    visit.call(ChangePassword { password: typed(&visit, "current"), new_password: typed(&visit, "new") }).await?;
    render(&SecurityPage { has_changed_password: true, ..SecurityPage::load(visit).await? })
}

pub async fn start_totp(visit: Visit) -> Result {
    let totp = visit.call(StartTotp { password: typed(&visit, "password") }).await?;
    show_authenticator(visit, totp).await
}

pub async fn confirm_totp(visit: Visit) -> Result {
    let recovery_codes = visit.call(ConfirmTotp { code: typed(&visit, "code") }).await?.recovery_codes;
    render(&SecurityPage { recovery_codes, ..SecurityPage::load(visit).await? })
}

pub async fn renew_recovery_codes(visit: Visit) -> Result {
    let renew = RenewRecoveryCodes { password: typed(&visit, "password"), code: typed(&visit, "code") };
    let recovery_codes = visit.call(renew).await?.recovery_codes;
    render(&SecurityPage { recovery_codes, ..SecurityPage::load(visit).await? })
}

pub async fn disable_totp(visit: Visit) -> Result {
    visit.call(DisableTotp { password: typed(&visit, "password"), code: typed(&visit, "code") }).await?;
    visit.reload()
}

pub async fn sign_out(visit: Visit) -> Result {
    visit.call(SignOutBrowser { browser_id: visit.form.parse("target")? }).await?;
    visit.reload()
}

pub async fn sign_out_others(visit: Visit) -> Result {
    visit.call(SignOutOtherBrowsers {}).await?;
    visit.reload()
}
