//! One HTTP exchange with a service: through the guard, with the credential, and within limits of time and size.

use std::{fmt, io::Read, time::Duration};

use beeuni_net::Incoming;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Connectors, credential::Credential, room::Room};

/// Leaves an MCP client's 55 s enough room to hear what became of the call.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(45);
pub(crate) const MAX_REPLY_BYTES: usize = 16 << 20;
const BLOCK_BYTES: usize = 32 << 10;
const MAX_REDIRECTS: usize = 5;
/// Some services, such as GitHub, refuse a request that has none.
const USER_AGENT: &str = concat!("Beeuni/", env!("CARGO_PKG_VERSION"));

/// Why a service gave no answer that can be used. Each text names the cause, in whole sentences.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// Nothing was done, and trying again will not help.
    Refused(String),
    /// Nothing was done, for a cause that may pass.
    Unreachable(String),
    /// Nothing was done, since the service wants a credential, or a better one.
    Unauthorized(String),
    /// The request went out, and the service may have acted on it.
    Unfinished(String),
}

impl Failure {
    pub(crate) fn timed_out(limit: Duration) -> Self {
        Self::Unfinished(format!("The service did not finish answering within {} s.", limit.as_secs()))
    }

    pub(crate) fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        let (Self::Refused(cause) | Self::Unreachable(cause) | Self::Unauthorized(cause) | Self::Unfinished(cause)) =
            &mut self;
        *cause = reword(cause);
        self
    }

    /// For a status that is no success, where the request was only meant to learn something.
    pub(crate) fn of_status(url: &Url, status: StatusCode) -> Self {
        let cause = format!("{}{} answered {status}.", url.origin().ascii_serialization(), url.path());
        match status.as_u16() {
            401 | 403 => Self::Unauthorized(cause),
            408 | 429 | 500.. => Self::Unreachable(cause),
            _ => Self::Refused(format!("{cause} Check the address.")),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Refused(cause) | Self::Unreachable(cause) | Self::Unauthorized(cause) | Self::Unfinished(cause)) =
            self;
        formatter.write_str(cause)
    }
}

impl From<beeuni_net::Error> for Failure {
    fn from(error: beeuni_net::Error) -> Self {
        match error {
            beeuni_net::Error::Refused(cause) => Self::Refused(cause),
            beeuni_net::Error::Unreachable { .. } => Self::Unreachable(error.to_string()),
            beeuni_net::Error::Lost { .. } => Self::Unfinished(error.to_string()),
        }
    }
}

pub(crate) fn unsendable(cause: impl fmt::Display) -> Failure {
    Failure::Refused(format!("The request cannot be sent: {cause}."))
}

/// Each segment is escaped, so that none can leave `base`.
pub(crate) fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// For a request that was only meant to learn something.
pub(crate) fn json_of<T: DeserializeOwned>(url: &Url, response: &Response<Bytes>) -> Result<T, Failure> {
    if !response.status().is_success() {
        return Err(Failure::of_status(url, response.status()));
    }
    serde_json::from_slice(response.body()).map_err(|_| {
        let origin = url.origin().ascii_serialization();
        Failure::Refused(format!("What {origin} answered is not the JSON that was expected. Check the address."))
    })
}

pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(Failure::timed_out(limit)))
}

impl Connectors {
    /// The whole reply, whatever its status, unless it has more than `max_bytes`.
    pub(crate) async fn fetch(
        &self,
        request: Request<Bytes>,
        credential: Option<&Credential>,
        max_bytes: usize,
    ) -> Result<Response<Bytes>, Failure> {
        within(TIME_LIMIT, async { read_whole(self.open(request, credential).await?, max_bytes).await }).await
    }

    /// The reply with its body unread, and no limit on time. A redirect that is not safe to follow is the reply.
    pub(crate) async fn open(
        &self,
        request: Request<Bytes>,
        mut credential: Option<&Credential>,
    ) -> Result<Response<Incoming>, Failure> {
        let (http::request::Parts { method, uri, mut headers, .. }, body) = request.into_parts();
        let mut url = Url::parse(&uri.to_string()).map_err(unsendable)?;
        headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
        if body.is_empty() && matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        for _ in 0..=MAX_REDIRECTS {
            let (mut hop, mut target) = (Request::new(body.clone()), url.clone());
            (*hop.method_mut(), *hop.headers_mut()) = (method.clone(), headers.clone());
            credential.inspect(|credential| credential.present(&mut target, hop.headers_mut()));
            *hop.uri_mut() = target.as_str().parse().map_err(unsendable)?;
            let response = self.core.egress.send(hop).await?;

            let Some(next) = redirect(&method, &url, &response) else { return Ok(response) };
            if next.origin() != url.origin() {
                // A service that moves a URL repeats its query, and so a key that was in it.
                if credential.take().is_some_and(|credential| credential.appears_in(next.as_str())) {
                    return Ok(response);
                }
                headers = harmless(&headers);
            }
            url = next;
        }
        Err(Failure::Refused(format!("The service redirected more than {MAX_REDIRECTS} times. Check the address.")))
    }
}

/// Where to go next. A change is sent on only within its origin, and only where the service says that it did nothing.
fn redirect<B>(method: &Method, url: &Url, response: &Response<B>) -> Option<Url> {
    let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection())?;
    let next = url.join(location.to_str().ok()?).ok()?;
    let is_followed = match response.status().as_u16() {
        301..=303 => method.is_safe(),
        307 | 308 => method.is_safe() || next.origin() == url.origin(),
        _ => false,
    };
    is_followed.then_some(next)
}

/// The headers that another origin may see.
fn harmless(headers: &HeaderMap) -> HeaderMap {
    let names = [header::ACCEPT, header::RANGE, header::USER_AGENT];
    names.into_iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}

pub(crate) async fn read_whole(response: Response<Incoming>, max_bytes: usize) -> Result<Response<Bytes>, Failure> {
    let (parts, mut body) = response.into_parts();
    let failed = |how: String| Failure::Unfinished(format!("The service answered {}, but {how}.", parts.status));
    let too_large = || failed(format!("with more than the limit of {} KiB", max_bytes >> 10));
    // In blocks, since one buffer that grows leaves as much again behind it.
    let (mut blocks, mut length, mut room) = (Vec::<Vec<u8>>::new(), 0, Room::default());
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| failed(format!("its reply broke off ({error})")))?;
        let chunk = frame.into_data().unwrap_or_default();
        length += chunk.len();
        if length > max_bytes {
            return Err(too_large());
        }
        room.grow_to(length).await;
        match blocks.last_mut().filter(|block| block.len() < BLOCK_BYTES) {
            Some(block) => block.extend_from_slice(&chunk),
            None => blocks.push(chunk.into()),
        }
    }
    let mut bytes = blocks.concat();
    // Some compress without being asked.
    if !bytes.is_empty() && parts.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding == "gzip") {
        let mut plain = Vec::new();
        let unpacked = flate2::read::GzDecoder::new(&bytes[..]).take(max_bytes as u64 + 1).read_to_end(&mut plain);
        if unpacked.map_err(|error| failed(format!("its reply does not unpack ({error})")))? > max_bytes {
            return Err(too_large());
        }
        bytes = plain;
    }
    Ok(Response::from_parts(parts, bytes.into()))
}
