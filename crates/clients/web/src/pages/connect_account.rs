//! Where a connect link leads: a person gives a key, or goes to the service to sign in and comes back.

use askama::Template;
use beeuni_api::{
    connections::{
        ClientSource, ConnectOptions, Connected, FinishConnectorOauth, GetConnectOptions, KeyKind, OauthOffer,
        ReuseConnectorAccount, SetConnectorCredential, StartConnectorOauth,
    },
    connectors::{Connector, Owner},
};
use http::header;

use super::connector;
use crate::{
    Result,
    frame::Frame,
    respond::{header_value, redirect, render, render_leading_away},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "connect_account.html")]
struct ConnectAccountPage {
    visit: Visit,
    frame: Frame,
    options: ConnectOptions,
}

impl ConnectAccountPage {
    fn sign_in(&self) -> Option<&OauthOffer> {
        self.options.oauth.as_ref().filter(|offer| offer.client != ClientSource::Missing)
    }

    fn asks_to_share(&self) -> bool {
        self.visit.query.has("owner", Owner::Project.as_str())
    }

    fn label_hint(&self) -> String {
        let changeable = self
            .options
            .accounts
            .iter()
            .filter(|it| it.owner == Owner::Me || self.frame.can(beeuni_api::Permission::ManageConnectors));
        let labels: Vec<_> = changeable.map(|account| format!("“{}”", account.label)).collect();
        let usual = "Left empty, it is “personal”, or “shared” for the project.";
        match &labels[..] {
            [] => usual.into(),
            _ => format!("{usual} A label in use replaces that account: {}.", labels.join(", ")),
        }
    }
}

#[derive(Template)]
#[template(path = "connected.html")]
struct ConnectedPage {
    visit: Visit,
    connector: Connector,
}

pub async fn options(visit: &Visit) -> Result<ConnectOptions> {
    visit.call(GetConnectOptions { project_id: visit.project_id()?, connector: visit.connector() }).await
}

pub async fn show(visit: Visit) -> Result {
    let options = options(&visit).await?;
    render_leading_away(&ConnectAccountPage { frame: Frame::load(&visit).await?, visit, options })
}

/// One action for both ways, since Enter in any field presses the form's first button.
pub async fn connect(visit: Visit) -> Result {
    let (form, project_id, connector) = (&visit.form, visit.project_id()?, visit.connector());
    let (owner, label) = (form.parse_filled("owner")?, form.parse_filled("label")?);
    let fingerprint = form.filled("fingerprint").map(Into::into);
    if form.has("way", "oauth") && form.filled("value").is_none() {
        let composio_key = form.filled("composio_key").map(Into::into);
        return redirect(
            &visit
                .call(StartConnectorOauth { project_id, connector, owner, label, fingerprint, composio_key })
                .await?
                .url,
        );
    }
    let (value, username) = (form.text("value").into(), form.filled("username").map(Into::into));
    done(
        visit
            .call(SetConnectorCredential { project_id, connector, value, username, owner, label, fingerprint })
            .await?,
    )
}

pub async fn reuse(visit: Visit) -> Result {
    let account = visit.form.parse("target")?;
    done(
        visit
            .call(ReuseConnectorAccount { project_id: visit.project_id()?, connector: visit.connector(), account })
            .await?,
    )
}

/// The service sends the browser here, so it is the `state`, and not the origin, that shows whose wish this is.
pub async fn call_back(visit: Visit) -> Result {
    let client = visit.client.clone().with_header(header::ORIGIN, header_value(visit.address.origin())?);
    let query = visit.uri.query().unwrap_or_default().into();
    done(client.call(FinishConnectorOauth { service: visit.path.text("service").into(), query }).await?)
}

fn done(Connected { project_id, connector, .. }: Connected) -> Result {
    redirect(&format!("/projects/{project_id}/connectors/{connector}/connected"))
}

pub async fn show_done(visit: Visit) -> Result {
    match connector::load(&visit).await? {
        connector if connector.connected => render(&ConnectedPage { visit, connector }),
        _ => redirect(&format!("{}/connect", visit.connector_path())),
    }
}
