//! Checks an ID token, as OpenID Connect Core 3.1.3.7 asks.

use std::time::Duration;

use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_FIXED, RSA_PKCS1_2048_8192_SHA256, RSA_PSS_2048_8192_SHA256, RsaPublicKeyComponents,
    UnparsedPublicKey,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::Timestamp;
use serde::Deserialize;
use serde_json::Value;

const CLOCK_SKEW: Duration = Duration::from_mins(2);
/// Each that could be the signer costs a check, and the provider chooses how many there are.
const MAX_KEYS_TRIED: usize = 10;

#[derive(Deserialize)]
pub(super) struct KeySet {
    keys: Vec<Value>,
}

pub(super) struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub nonce: &'a str,
    pub now: Timestamp,
}

fn bytes(encoded: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('=')).ok()
}

fn json(encoded: &str) -> Option<Value> {
    serde_json::from_slice(&bytes(encoded)?).ok()
}

/// Nothing unless `key` made the signature.
fn check_signature(algorithm: &str, key: &Value, signed: &[u8], signature: &[u8]) -> Option<()> {
    let part = |name: &str| bytes(key[name].as_str()?);
    // Some providers write a modulus with the zero byte of a signed number.
    let number = |name| Some(part(name)?.into_iter().skip_while(|byte| *byte == 0).collect::<Vec<_>>());
    let rsa = || Some(RsaPublicKeyComponents { n: number("n")?, e: number("e")? });
    let checked = match algorithm {
        "RS256" => rsa()?.verify(&RSA_PKCS1_2048_8192_SHA256, signed, signature),
        "PS256" => rsa()?.verify(&RSA_PSS_2048_8192_SHA256, signed, signature),
        "ES256" => {
            let uncompressed_point = [vec![4], part("x")?, part("y")?].concat();
            UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, uncompressed_point).verify(signed, signature)
        }
        _ => return None,
    };
    checked.ok()
}

/// Gives the claims, or what is wrong with the token.
pub(super) fn verify(token: &str, keys: &KeySet, expected: &Expected) -> Result<Value, &'static str> {
    let parts = || {
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        Some((signed, json(header)?, json(claims)?, bytes(signature)?))
    };
    let (signed, header, claims, signature) = parts().ok_or("is not a signed JWT")?;
    let algorithm = header["alg"].as_str().unwrap_or_default();
    let named = keys.keys.iter().filter(|key| header["kid"].is_null() || key["kid"] == header["kid"]);
    let is_signer = |key| check_signature(algorithm, key, signed.as_bytes(), &signature).is_some();
    let is_signed = named.take(MAX_KEYS_TRIED).any(is_signer);

    let audiences = claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
    let is_party = claims.get("azp").map_or(audiences.len() == 1, |party| party == expected.client_id);
    let time = |name: &str| claims[name].as_f64().map(|seconds| Timestamp::from_seconds(seconds as i64));
    let checks = [
        (is_signed, "is not signed by one of its keys with RS256, PS256 or ES256"),
        (header["crit"].is_null(), "needs an extension that Beeuni does not know"),
        (claims["iss"] == expected.issuer, "names another issuer"),
        (is_party && audiences.iter().any(|audience| audience == expected.client_id), "is for another client"),
        (claims["nonce"] == expected.nonce, "is for another sign-in"),
        (time("exp").is_some_and(|end| end + CLOCK_SKEW > expected.now), "has expired, or a clock is wrong"),
        (time("nbf").is_none_or(|start| start - CLOCK_SKEW <= expected.now), "is not valid yet, or a clock is wrong"),
        (claims["sub"].as_str().is_some_and(|subject| (1..=255).contains(&subject.len())), "names nobody"),
    ];
    match checks.into_iter().find(|(holds, _)| !holds) {
        Some((_, flaw)) => Err(flaw),
        None => Ok(claims),
    }
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::{
        rand::SystemRandom,
        signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
    };
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn encode(bytes: impl AsRef<[u8]>) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    struct Signer(EcdsaKeyPair);

    impl Signer {
        fn new() -> Self {
            Self(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap())
        }

        fn token(&self, algorithm: &str, changes: &Value) -> String {
            let mut claims = json!({ "iss": "https://id.example", "aud": "us", "nonce": "n", "exp": 1000, "sub": "7" });
            claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            let signed = format!("{}.{}", encode(json!({ "alg": algorithm }).to_string()), encode(claims.to_string()));
            format!("{signed}.{}", encode(self.0.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()))
        }

        fn verify(&self, token: &str) -> Result<Value, &'static str> {
            let point = self.0.public_key().as_ref();
            let keys = vec![json!({ "kty": "OKP" }), json!({ "x": encode(&point[1..33]), "y": encode(&point[33..]) })];
            let now = Timestamp::from_seconds(1000);
            verify(
                token,
                &KeySet { keys },
                &Expected { issuer: "https://id.example", client_id: "us", nonce: "n", now },
            )
        }
    }

    #[test]
    fn a_token_passes_only_if_it_is_the_providers_for_this_client_and_this_sign_in() {
        let signer = Signer::new();
        for changes in [json!({}), json!({ "aud": ["us"] }), json!({ "aud": ["them", "us"], "azp": "us" })] {
            assert_eq!(signer.verify(&signer.token("ES256", &changes)).unwrap()["sub"], "7");
        }
        for (changes, flaw) in [
            (json!({ "iss": "https://id.example/" }), "another issuer"),
            (json!({ "aud": "them" }), "another client"),
            (json!({ "aud": ["them", "us"] }), "another client"),
            (json!({ "azp": "them" }), "another client"),
            (json!({ "nonce": null }), "another sign-in"),
            (json!({ "exp": 880 }), "has expired"),
            (json!({ "exp": null }), "has expired"),
            (json!({ "nbf": 1121 }), "not valid yet"),
            (json!({ "sub": "" }), "nobody"),
        ] {
            assert!(signer.verify(&signer.token("ES256", &changes)).unwrap_err().contains(flaw), "{changes}");
        }
        for (by, algorithm) in [(&Signer::new(), "ES256"), (&signer, "none"), (&signer, "HS256"), (&signer, "RS256")] {
            assert!(signer.verify(&by.token(algorithm, &json!({}))).unwrap_err().contains("not signed"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_token_with_any_character_changed_is_refused(at in any::<prop::sample::Index>(), other in "[A-Za-z0-9._é-]") {
            let signer = Signer::new();
            let token = signer.token("ES256", &json!({}));
            let (mut changed, at) = (token.clone(), at.index(token.len()));
            changed.replace_range(at..=at, &other);
            prop_assert_eq!(signer.verify(&changed).is_ok(), changed == token);
        }
    }
}
