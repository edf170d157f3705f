//! The `graphql` provider's exchanges. GraphQL reports a failure in the body, often under the status 200.

use beeuni_actions::graphql::{Outcome, introspection};
use beeuni_manifest::Connector;
use bytes::Bytes;
use http::{Response, StatusCode};
use url::Url;

use crate::{
    Connectors,
    credential::Credential,
    exchange::Failure,
    provider::{Answer, MAX_DESCRIPTION_BYTES, with_declared_headers},
};

impl Connectors {
    pub(crate) async fn introspect(
        &self,
        connector: &Connector,
        endpoint: &Url,
        credential: Option<&Credential>,
    ) -> Result<Bytes, Failure> {
        let request = with_declared_headers(connector, introspection(endpoint).map_err(Failure::Refused)?)?;
        let response = self.fetch(request, credential, MAX_DESCRIPTION_BYTES).await?;
        let status = response.status();
        let has_reached_graphql = status.is_success() || status == StatusCode::BAD_REQUEST;
        match Outcome::of(response.body()) {
            Outcome::Done if status.is_success() => Ok(response.into_body()),
            Outcome::Failed { message, .. } if has_reached_graphql => Err(refused_introspection(&message)),
            Outcome::Foreign if status.is_success() => {
                Err(Failure::Refused("Its reply is no GraphQL response. Check the `endpoint`.".into()))
            }
            _ => Err(Failure::of_status(endpoint, status)),
        }
    }
}

/// Servers have no common code for these two causes, and both may pass with an account.
fn refused_introspection(message: &str) -> Failure {
    Failure::Unauthorized(format!(
        "The server refused introspection: \"{message}\". It may want an account. If it has introspection turned off, \
         use the provider `http`."
    ))
}

pub(crate) fn answer(response: Response<Bytes>) -> Answer {
    let outcome = Outcome::of(response.body());
    let answer = Answer::from(response);
    let (complaint, is_partial) = match outcome {
        Outcome::Done => return answer,
        Outcome::Foreign if answer.is_error => return answer,
        Outcome::Foreign => ("Its reply is no GraphQL response.".into(), true),
        Outcome::Failed { message, has_begun } => (format!("Its first error is: \"{message}\"."), has_begun),
    };
    Answer { is_error: true, complaint: Some(complaint), is_partial, ..answer }
}
