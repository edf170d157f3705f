//! Carries a visit to the program that serves the site, which takes itself to be reached at `localhost`.
//!
//! So the checks that dev servers make of `Host` and `Origin` pass unconfigured. The door has made stricter ones.

use std::{sync::Arc, time::Duration};

use beeuni_api::{Body, Permit, Problem, Response};
use beeuni_net::drop_hop_headers;
use cookie::{Cookie, SameSite};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, Version, header};
use hyper::{client::conn::http1, upgrade};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};

use super::{
    Visit,
    door::{FRAMED_PASS, PASS, has_own_token},
    notice, text,
};
use crate::{Allowed, Core, Result, authenticate::cookies};

const ACCESS_CHECK: Duration = Duration::from_secs(1);
/// Of a request: what a proxy in front of Beeuni says of the real address, which would contradict `localhost`.
const NOT_PASSED_IN: &[&str] = &["expect", "forwarded", "x-forwarded-", "x-real-ip"];
/// Of a response: what would act on other hosts, on a proxy in front of Beeuni, or against the frame on its page.
const NOT_PASSED_OUT: &[&str] =
    &["alt-svc", "clear-site-data", "strict-transport-security", "x-accel-", "x-frame-options", notice::MARK];

impl Visit {
    /// `connection` leads to the program on `port`. It is cut if `proof` stops holding, and `held` lasts as long.
    pub async fn relay<P: Permit>(
        self,
        proof: Allowed<P>,
        port: u16,
        connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        held: impl Send + Sync + 'static,
    ) -> Result<Response> {
        let Self { core, origin, mut request, .. } = self;
        let no_answer = |error: hyper::Error| {
            Problem::bad_gateway(format!(
                "The program on port {port} gave no answer in plain HTTP ({error}). Look at its output, or use \
                 `beeuni sessions forward` for another protocol."
            ))
        };
        let lease = Arc::new(Lease { core, proof, _held: held });
        let (mut sender, exchange) = http1::handshake(TokioIo::new(connection)).await.map_err(no_answer)?;
        tokio::spawn(lease.clone().run(exchange.with_upgrades()));

        let is_framed = cookies(request.headers()).any(|cookie| cookie.name() == FRAMED_PASS);
        let is_socket = text(request.headers(), header::UPGRADE).is_some_and(|it| it.eq_ignore_ascii_case("websocket"));
        let browser_side = upgrade::on(&mut request);
        *request.uri_mut() = request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
        *request.version_mut() = Version::HTTP_11;
        pass_in(request.headers_mut(), &origin, port)?;
        if is_socket {
            ask_for_socket(request.headers_mut());
        }

        let mut response = sender.send_request(request).await.map_err(no_answer)?;
        *response.version_mut() = Version::HTTP_11;
        pass_out(response.headers_mut(), &origin, port, is_framed);
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            if !is_socket {
                return Err(Problem::bad_gateway("The program changed protocols unasked. Look at its output.").into());
            }
            ask_for_socket(response.headers_mut());
            let program_side = upgrade::on(&mut response);
            tokio::spawn(lease.run(async {
                let (browser, program) = tokio::try_join!(browser_side, program_side).ok()?;
                tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut TokioIo::new(program)).await.ok()
            }));
        }
        Ok(response.map(Body::from_http))
    }
}

struct Lease<P: Permit, Held> {
    core: Arc<Core>,
    proof: Allowed<P>,
    _held: Held,
}

impl<P: Permit, Held> Lease<P, Held> {
    async fn run(self: Arc<Self>, work: impl Future) {
        let lapse = async {
            tokio::time::sleep(ACCESS_CHECK).await;
            while self.core.recheck(&self.proof).await.is_ok() {
                tokio::time::sleep(ACCESS_CHECK).await;
            }
        };
        tokio::select! {
            _ = work => {}
            () = lapse => {}
        }
    }
}

fn ask_for_socket(headers: &mut HeaderMap) {
    headers.insert(header::CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(header::UPGRADE, HeaderValue::from_static("websocket"));
}

fn pass_in(headers: &mut HeaderMap, origin: &str, port: u16) -> Result<(), http::Error> {
    drop_headers(headers, NOT_PASSED_IN);
    if has_own_token(headers) {
        headers.remove(header::AUTHORIZATION);
    }
    headers.insert(header::HOST, format!("localhost:{port}").try_into()?);
    for name in [header::ORIGIN, header::REFERER] {
        rewrite(headers, name, |url| rebase(url, origin, &format!("http://localhost:{port}")));
    }
    rewrite(headers, header::COOKIE, |line| {
        let kept: Vec<_> = line.split(';').map(str::trim).filter(|cookie| !cookie.contains(PASS)).collect();
        Some(kept.join("; ")).filter(|kept| !kept.is_empty())
    });
    Ok(())
}

fn pass_out(headers: &mut HeaderMap, origin: &str, port: u16, is_framed: bool) {
    drop_headers(headers, NOT_PASSED_OUT);
    if headers.remove(header::TRANSFER_ENCODING).is_some() {
        headers.remove(header::CONTENT_LENGTH);
    }
    rewrite(headers, header::LOCATION, |url| {
        let names = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
        let own = names.iter().find_map(|name| rebase(url, &format!("http://{name}:{port}"), origin));
        own.or_else(|| Some(url.into()))
    });
    rewrite(headers, header::SET_COOKIE, |line| confine_cookie(line, is_framed));
    rewrite(headers, header::CONTENT_SECURITY_POLICY, |policy| {
        let kept = policy.split(';').filter(|directive| !directive.trim_start().starts_with("frame-ancestors"));
        Some(kept.collect::<Vec<_>>().join(";"))
    });
    // No cache between here and the browser may show it to someone else.
    rewrite(headers, header::CACHE_CONTROL, |directives| {
        Some(format!("private, {}", directives.replace("public", "").trim_matches([',', ' '])))
    });
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
}

/// Keeps a cookie to the site's own host, and away from the pass.
fn confine_cookie(line: &str, is_framed: bool) -> Option<String> {
    let mut cookie = Cookie::parse(line).ok().filter(|_| !line.contains(PASS))?;
    cookie.unset_domain();
    if is_framed {
        cookie.set_same_site(SameSite::None);
        cookie.set_secure(true);
        cookie.set_partitioned(true);
    }
    Some(cookie.to_string())
}

fn rebase(url: &str, from: &str, to: &str) -> Option<String> {
    let rest = url.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))?;
    Some(format!("{to}{rest}"))
}

/// Those that concern one connection, and those whose names have one of these starts.
fn drop_headers(headers: &mut HeaderMap, starts: &[&str]) {
    drop_hop_headers(headers);
    let is_dropped = |name: &&HeaderName| starts.iter().any(|start| name.as_str().starts_with(start));
    for name in headers.keys().filter(is_dropped).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
}

/// Replaces each value of a header, or drops it.
fn rewrite(headers: &mut HeaderMap, name: HeaderName, change: impl Fn(&str) -> Option<String>) {
    let change = |value: &HeaderValue| change(&String::from_utf8_lossy(value.as_bytes()))?.try_into().ok();
    let values: Vec<HeaderValue> = headers.get_all(&name).iter().filter_map(change).collect();
    headers.remove(&name);
    for value in values {
        headers.append(&name, value);
    }
}
