//! Where an app may have people sent back to.

use beeuni_api::{Problem, excerpt};
use url::Url;

use super::wire::fault;

const MAX_LENGTH: usize = 1000;
const MAX_PER_CLIENT: usize = 10;

/// Schemes that a browser acts on itself, where a private one would be handed to an app.
const BROWSER_SCHEMES: &[&str] =
    &["about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source", "ws", "wss"];

fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// Accepts `https`, `http` on loopback, and an app's private scheme. Otherwise says what is wrong.
pub(super) fn parse(text: &str) -> Result<Url, &'static str> {
    // The parser would drop or mend these, and so check something other than what was sent.
    if text.len() > MAX_LENGTH || text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '\\') {
        return Err("is too long, or holds a space or a backslash");
    }
    match Url::parse(text).map_err(|_| "is not an absolute URL")? {
        url if url.fragment().is_some() => Err("has a fragment"),
        url if !url.username().is_empty() || url.password().is_some() => Err("has a user name"),
        url if url.scheme() == "http" && !is_loopback(&url) => Err("is plain http, which is for loopback alone"),
        url if BROWSER_SCHEMES.contains(&url.scheme()) => Err("has a scheme that no app can own"),
        url => Ok(url),
    }
}

/// Checks those that a client is registered with.
pub(super) fn check_all(uris: &[String]) -> Result<(), Problem> {
    if !(1..=MAX_PER_CLIENT).contains(&uris.len()) {
        return Err(fault("invalid_redirect_uri", format!("Give 1 to {MAX_PER_CLIENT} `redirect_uris`.")));
    }
    uris.iter().try_for_each(|uri| {
        let advice = "Use https, http on localhost, or the app's own scheme.";
        parse(uri).map(drop).map_err(|flaw| fault("invalid_redirect_uri", format!("{} {flaw}. {advice}", excerpt(uri))))
    })
}

/// Exact, but for the port on loopback, where an app takes whichever is free.
pub(super) fn matches(registered: &str, requested: &str) -> bool {
    let without_port = |text| {
        let mut url = parse(text).ok().filter(is_loopback)?;
        url.set_port(None).ok().map(|()| url)
    };
    registered == requested || without_port(registered).is_some_and(|url| Some(url) == without_port(requested))
}

/// What the consent page shows. A private scheme is shown too: after it, any host name is the app's own choice.
pub(super) fn shown_host(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    if matches!(url.scheme(), "http" | "https") { host.to_owned() } else { format!("{}://{host}", url.scheme()) }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_private_scheme_cannot_pose_as_a_web_site() {
        assert_eq!(shown_host(&parse("evil://claude.ai/callback").unwrap()), "evil://claude.ai");
        assert_eq!(shown_host(&parse("https://clаude.ai/callback").unwrap()), "xn--clude-5ve.ai");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_loopback_match_differs_in_nothing_but_the_port(
            middle in r"(:[0-9]{1,4})?[@.\\#?/:]?(evil\.test)?(:80)?",
            end in r"(/callback)?(/|\?x|#x|/\.\./other)?",
        ) {
            let requested = format!("http://127.0.0.1{middle}{end}");
            if matches("http://127.0.0.1:33418/callback", &requested) {
                let url = Url::parse(&requested).unwrap();
                prop_assert_eq!((url.host_str(), url.path()), (Some("127.0.0.1"), "/callback"));
                prop_assert_eq!((url.query(), url.fragment(), url.username()), (None, None, ""));
            }
        }
    }
}
