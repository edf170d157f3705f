//! Connects an account with what a person types: a key, a password, or an OAuth client's secret.

use std::sync::Arc;

use beeuni_api::{
    Problem,
    connections::{Connected, KeyKind, SetConnectorCredential},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_manifest::{Auth, AuthType, Provider};

use super::{Binding, login::Login, oauth, target};
use crate::{Connectors, composio, synced::Synced};

const MAX_KEY_KIB: usize = 16;

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(set_credential);
}

pub(super) fn kind(synced: &Synced) -> KeyKind {
    match synced.auth().map(|auth| auth.kind) {
        Some(AuthType::Basic) => KeyKind::Password,
        _ if oauth::machine_url(synced).is_some() => KeyKind::ClientSecret,
        _ => KeyKind::Key,
    }
}

/// Without what saving or pasting puts around it.
pub(super) fn tidy(text: &str) -> Result<&str, Problem> {
    let text = text.trim_matches(|edge: char| edge.is_whitespace() || matches!(edge, '\u{feff}' | '\u{200b}'));
    match text.len() {
        0 => Err(Problem::invalid_input("The credential is empty. Copy it again.")),
        bytes if bytes > MAX_KEY_KIB << 10 => Err(Problem::too_large(format!(
            "The credential is over the limit of {MAX_KEY_KIB} KiB. Give the key alone."
        ))),
        _ if text.contains('\0') => {
            Err(Problem::invalid_input("The credential holds a NUL. Save it as UTF-8, not UTF-16."))
        }
        _ => Ok(text),
    }
}

/// People copy a key from an example, with the words that the connector adds itself.
fn bare_key<'a>(text: &'a str, placement: &Auth) -> &'a str {
    let added =
        if placement.kind == AuthType::Bearer { "Bearer " } else { placement.prefix.as_deref().unwrap_or_default() };
    let rest = text.split_at_checked(added.len()).filter(|(start, _)| start.eq_ignore_ascii_case(added));
    // A prefix such as `sk` could be the start of a key.
    rest.filter(|_| added.ends_with([' ', '='])).map_or(text, |(_, key)| key.trim_start())
}

pub(super) fn key<'a>(text: &'a str, binding: &Binding) -> Result<&'a str, Problem> {
    let key = tidy(bare_key(tidy(text)?, &binding.placement))?;
    if !binding.is_command && key.contains(|letter: char| !letter.is_ascii() || letter.is_control()) {
        return Err(Problem::invalid_input(
            "The key has a line break, or a character outside ASCII such as “…”. Copy the whole key again, and only that.",
        ));
    }
    Ok(key)
}

/// A name and its secret, given apart or with a colon between. Spaces may be part of a password.
fn pair<'a>(name: Option<&'a str>, value: &'a str, form: &str) -> Result<(&'a str, &'a str), Problem> {
    let value = value.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']);
    let pair = name.map(|name| (name, value)).or_else(|| value.split_once(':'));
    let (name, secret) =
        pair.filter(|(name, _)| !name.contains(':') && !value.contains(['\r', '\n'])).ok_or_else(|| {
            Problem::invalid_input(format!(
                "This connector takes {form}, on one line. Either side of the colon may be empty."
            ))
        })?;
    tidy(&[name, secret].concat())?;
    Ok((name.trim(), secret))
}

async fn set_credential(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<SetConnectorCredential>,
) -> Result<Connected> {
    let synced = service.named(&proof, &input.connector).await?;
    writer.name_target(synced.slug());
    let slot = service.slot(&proof, input.owner, input.label).await?;
    let binding = Binding::as_shown(&synced, input.fingerprint.as_deref())?;
    let (name, value) = (input.username.as_deref().filter(|name| !name.is_empty()), input.value.expose());
    let login = match kind(&synced) {
        KeyKind::Password => {
            let (user, password) = pair(name, value, "`user:password`")?;
            Login::lasting(format!("{user}:{password}").into())
        }
        KeyKind::ClientSecret if name.is_some() || value.contains(':') => {
            let (client_id, secret) = pair(name, value, "`client_id:secret`")?;
            let secret = tidy(secret)?;
            writer.record_before_effect(target(&synced, slot.user_id, &slot.label)).await?;
            service.sign_in_as_client(&synced, client_id, secret).await?
        }
        KeyKind::Key if synced.connector.declaration.provider == Provider::Composio => Login {
            composio_user: Some(composio::User::of_own_key(name)),
            ..Login::lasting(key(value, &binding)?.into())
        },
        KeyKind::Key if name.is_some() => {
            let detail = format!(
                "{} takes a key alone. Leave out the user name, or declare `auth: {{type: basic}}`.",
                synced.slug()
            );
            return Err(Problem::invalid_input(detail).into());
        }
        KeyKind::Key | KeyKind::ClientSecret => Login::lasting(key(value, &binding)?.into()),
    };
    service.connect(&writer, &synced, slot, binding, login).await
}
