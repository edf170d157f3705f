//! Runs a call that has been decided, and words what came of it.

use std::sync::Arc;

use beeuni_api::connectors::{CallResult, CallStatus, MAX_DATA_CHARS};
use beeuni_core::Result;
use beeuni_manifest::Risk;
use http::{HeaderName, StatusCode, header};
use serde_json::value::RawValue;
use tokio::time::{Instant, timeout_at};

use crate::{
    Connectors,
    accounts::{Account, how_to_connect, missing_scope},
    credential::Credential,
    exchange::{Failure, TIME_LIMIT},
    preview::preview,
    provider::{Answer, Prepared},
    select::Selector,
    synced::Synced,
};

const MAX_HEADER_BYTES: usize = 2000;
const SHAPE_CHARS: usize = 600;
const ONLY_A_PREVIEW: &str = "This is a preview of the data. Ask the service for less at once, or `select` the part \
                              that you need. Never repeat a change only to see more.";

impl Connectors {
    /// The result has the whole data, with the credential masked.
    ///
    /// A call is sent again only with a renewed token, after the service has turned it away unread for its old one.
    pub(crate) async fn run(
        self: &Arc<Self>,
        synced: &Synced,
        risk: Risk,
        prepared: Prepared,
        account: Option<&Account>,
    ) -> Result<CallResult> {
        let deadline = Instant::now() + TIME_LIMIT;
        let attempt = async |prepared, credential: Option<Arc<Credential>>| {
            let outcome = timeout_at(deadline, self.perform(synced, prepared, credential.as_deref())).await;
            outcome.unwrap_or_else(|_| Err(Failure::timed_out(TIME_LIMIT)))
        };
        let word = |outcome: Result<Answer, Failure>| match outcome {
            Ok(answer) => answered(synced, account, risk, answer),
            Err(failure) => failed(synced, account, risk, &failure),
        };
        let Some(account) = account else { return Ok(word(attempt(prepared, None).await)) };

        let credential = self.credential(synced, account).await?;
        let outcome = attempt(prepared.clone(), Some(credential.clone())).await;
        let renewed = match outcome {
            Ok(Answer { http_status: Some(StatusCode::UNAUTHORIZED), .. }) | Err(Failure::Unauthorized(_)) => {
                self.renewed_credential(synced, account).await?
            }
            _ => None,
        };
        let result = match renewed {
            Some(renewed) => masked(word(Box::pin(attempt(prepared, Some(renewed.clone()))).await), &renewed),
            None => word(outcome),
        };
        Ok(CallResult { account: Some(account.label.clone()), ..masked(result, &credential) })
    }

    /// Keeps the part of the data that was asked for, and no more of it than a model can read.
    pub(crate) async fn present(&self, mut result: CallResult, selector: Option<Selector>) -> Result<CallResult> {
        let is_small = result.data.as_ref().is_none_or(|data| data.get().len() <= MAX_DATA_CHARS);
        if is_small && selector.is_none() {
            return Ok(result);
        }
        self.heavy(move || {
            // An error's body is what explains it.
            if let Some((selector, data)) =
                selector.zip(result.data.as_deref()).filter(|_| result.status == CallStatus::Ok)
            {
                match selector.apply(data) {
                    // Its shape saves a second call, which for a change would be a second change.
                    Ok(selected) if selected.get() == "[]" => {
                        let (shape, _) = preview(data, SHAPE_CHARS);
                        result.detail = Some(format!("The call ran, and `select` matches nothing in: {shape}"));
                        result.data = Some(selected);
                    }
                    Ok(selected) => result.data = Some(selected),
                    Err(cause) => result.detail = Some(format!("The call ran, but {cause}, so `data` is unselected.")),
                }
            }
            if let Some(data) = result.data.take() {
                let (data, is_truncated) = preview(&data, MAX_DATA_CHARS);
                (result.data, result.data_truncated) = (Some(data), is_truncated);
                result.detail = result.detail.or_else(|| is_truncated.then(|| ONLY_A_PREVIEW.into()));
            }
            result
        })
        .await
    }
}

fn connect_again(synced: &Synced, account: Option<&Account>) -> String {
    let cause = if account.is_some() { "It does not accept this account." } else { "It wants an account." };
    format!("{cause} {}", how_to_connect(synced.slug(), account))
}

fn answered(synced: &Synced, account: Option<&Account>, risk: Risk, answer: Answer) -> CallResult {
    let Answer { is_error, complaint, is_partial, http_status, headers, data } = answer;
    let header = |name: &HeaderName| {
        let values: Vec<_> = headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
        Some(values.join(", ")).filter(|value| (1..=MAX_HEADER_BYTES).contains(&value.len()))
    };
    let shown =
        [header::LINK, header::LOCATION].into_iter().filter_map(|name| Some((name.to_string(), header(&name)?)));
    // A gateway's failure says nothing of the service behind it.
    let is_unsure = matches!(http_status, Some(StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT));
    let may_have_run = risk != Risk::Read && (is_unsure || is_partial);
    let detail = is_error.then(|| {
        let status = http_status.filter(|status| !status.is_success());
        let cause = status.map_or("reported an error".into(), |status| format!("answered {status}"));
        let next_step = match status.map(|status| status.as_u16()) {
            _ if may_have_run => LOOK_FIRST.into(),
            Some(300..=399) => {
                "Its redirect was not followed. If it has moved, correct the connector's address.".into()
            }
            Some(401) => connect_again(synced, account),
            Some(403) if let Some(scope) = header(&header::WWW_AUTHENTICATE).as_deref().and_then(missing_scope) => {
                format!("It needs the scope `{scope}`. Add that to the connector's `auth.scopes`, and connect again.")
            }
            Some(429 | 503) => "Wait, for as long as `retry_after` says if it is there, and call again.".into(),
            _ => "Its reply is in `data`.".into(),
        };
        format!("The service {cause}. {}{next_step}", complaint.map(|complaint| complaint + " ").unwrap_or_default())
    });
    CallResult {
        detail,
        http_status: http_status.map(|status| status.as_u16()),
        retry_after: header(&header::RETRY_AFTER),
        headers: shown.collect(),
        may_have_run,
        data: Some(data),
        ..CallResult::new(if is_error { CallStatus::Error } else { CallStatus::Ok })
    }
}

const LOOK_FIRST: &str = "The call may have run: check with the service before you repeat it.";

fn failed(synced: &Synced, account: Option<&Account>, risk: Risk, failure: &Failure) -> CallResult {
    let may_have_run = risk != Risk::Read && matches!(failure, Failure::Unfinished(_));
    let next_step = match failure {
        _ if may_have_run => LOOK_FIRST.into(),
        Failure::Refused(_) => "The call did not run.".into(),
        Failure::Unreachable(_) => "The call did not run. Try again later.".into(),
        Failure::Unauthorized(_) => connect_again(synced, account),
        Failure::Unfinished(_) => "Try again, or ask for less at once.".into(),
    };
    CallResult { detail: Some(format!("{failure} {next_step}")), may_have_run, ..CallResult::new(CallStatus::Error) }
}

fn masked(mut result: CallResult, credential: &Credential) -> CallResult {
    for text in result.detail.iter_mut().chain(&mut result.retry_after).chain(result.headers.values_mut()) {
        *text = credential.mask(text);
    }
    if let Some(masked) = result.data.as_ref().and_then(|data| credential.mask_json(data.get())) {
        result.data = RawValue::from_string(masked).ok();
    }
    result
}
