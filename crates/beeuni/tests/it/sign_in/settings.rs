//! Setting up a provider.

use beeuni_api::{
    AccountRole,
    accounts::SetMember,
    groups::CreateGroup,
    sso::{GetSso, ListSsoDoors, RemoveSso, UnlinkSso},
    users::GetMe,
};
use serde_json::json;

use super::{Company, SECRET, code, verified, with};
use crate::{cli::shell::Shell, support::*};

#[tokio::test]
async fn a_provider_that_cannot_be_trusted_or_reached_is_refused_with_the_cause() -> TestResult {
    let acme = Company::without_sso().await?;
    let far_side = Service::start(|request| {
        let (own, path) = (format!("http://{}", request.header("host")), request.path());
        let issuer = own.clone() + path.trim_end_matches("/.well-known/openid-configuration");
        let document =
            json!({ "issuer": issuer, "authorization_endpoint": own, "token_endpoint": own, "jwks_uri": own });
        match path.split('/').nth(1) {
            Some("other") => json_reply(200, &with(document, "issuer", json!("https://id.example"))),
            Some("script") => json_reply(200, &with(document, "authorization_endpoint", json!("javascript:alert(1)"))),
            Some("page") => reply(200, &[], "<html>"),
            _ => reply(404, &[], ""),
        }
    })
    .await?;
    let allowed = far_side.url.replace("127.0.0.1", "localhost");
    for (issuer, cause) in [
        ("id.example.com".into(), "is not an issuer"),
        (far_side.url.replace("http:", "ftp:"), "not an https:// address"),
        (far_side.url.clone(), "--allow-private-host"),
        (format!("{allowed}/other"), "calls itself \"https://id.example\""),
        (format!("{allowed}/script"), "not an https:// address"),
        (format!("{allowed}/page"), "not OpenID's"),
        (format!("{allowed}/missing"), "404"),
    ] {
        let problem = acme.set(with(acme.settings("acme"), "issuer", json!(issuer))).await.unwrap_err();
        assert!(problem.detail.contains(cause), "{issuer}: {problem}");
    }
    assert_eq!(acme.mira.call(GetSso { account_id: acme.account_id }).await?.provider, None);

    for ending in ["/", "/.well-known/openid-configuration \r\n"] {
        let pasted = with(acme.settings("acme"), "issuer", json!(format!(" {}{ending}", acme.provider.url)));
        assert_eq!(acme.set(pasted).await?.provider.unwrap().issuer, acme.provider.url);
    }
    acme.set(json!({ "client_secret": "mistyped" })).await?;
    assert!(acme.sign_in(&verified("noor")).await.err().unwrap().detail.contains("invalid_client"));
    acme.server.finish().await
}

#[tokio::test]
async fn another_client_starts_with_no_secret_link_or_browser_of_the_old_one() -> TestResult {
    let acme = Company::open().await?;
    let noor = acme.sign_in(&verified("noor")).await?;
    let kept = acme.set(json!({ "name": "Acme", "required": true })).await?.provider.unwrap();
    assert_eq!((kept.has_secret, kept.linked_people, &*kept.domains[0]), (true, 1, "example.com"));
    let user_id = noor.call(GetMe {}).await?.user_id;

    assert_eq!(status(acme.set(json!({ "client_id": "public" })).await), 409, "an untried provider is not required");
    let new = acme.set(json!({ "client_id": "public", "required": false })).await?.provider.unwrap();
    assert_eq!((new.has_secret, new.linked_people), (false, 0));
    assert_eq!(status(noor.call(GetMe {}).await), 401);
    let noor = acme.sign_in(&with(verified("noor"), "sub", json!("pairwise"))).await?;
    assert_eq!(noor.call(GetMe {}).await?.user_id, user_id);

    acme.mira.call(RemoveSso { account_id: acme.account_id }).await?;
    assert_eq!(status(noor.call(GetMe {}).await), 401);
    assert_eq!(status(acme.start("acme").await), 404);
    acme.server.finish().await
}

#[tokio::test]
async fn an_admin_can_neither_become_an_owner_through_a_provider_nor_put_one_on_the_sign_in_page() -> TestResult {
    let acme = Company::open().await?;
    let Company { server, mira, omar, account_id, .. } = &acme;
    let (account_id, doors) =
        (*account_id, async || server.anonymous().call(ListSsoDoors {}).await.unwrap().doors.len());
    acme.add(omar, AccountRole::Admin).await?;
    assert_eq!(status(omar.call(acme.change(json!({ "listed": true }))).await), 403);
    acme.set(json!({ "listed": true })).await?;
    omar.call(acme.change(json!({ "groups_claim": "roles" }))).await?;
    assert_eq!(doors().await, 1);
    omar.call(acme.change(json!({ "client_id": "public" }))).await?;
    assert_eq!(doors().await, 0);
    let namesake = with(acme.settings("acme"), "account_id", json!(omar.account_id));
    assert_eq!(code(omar.call(acme.change(namesake)).await), "conflict");

    let email = acme.sign_in(&verified("noor")).await?.call(GetMe {}).await?.email;
    mira.call(SetMember { account_id, email: email.parse()?, role: AccountRole::Owner }).await?;
    assert_eq!(status(omar.call(acme.change(json!({ "client_id": "beeuni" }))).await), 403);
    assert_eq!(status(omar.call(UnlinkSso { account_id, email: email.parse()? }).await), 403);
    assert_eq!(status(omar.call(RemoveSso { account_id }).await), 403);
    omar.call(acme.change(json!({ "domains": [] }))).await?;
    acme.sign_in(&verified("noor")).await?;
    acme.server.finish().await
}

#[tokio::test]
async fn the_commands_set_it_up_show_it_and_turn_it_off() -> TestResult {
    let acme = Company::without_sso().await?;
    acme.mira.call(CreateGroup { account_id: acme.account_id, name: "developers".parse()? }).await?;
    let shell = Shell::of(&acme.server, &acme.mira)?.with("ISSUER", &acme.provider.url).with("SECRET", SECRET);
    let run = async |lines: &str| {
        let printed = shell.transcript(lines).await?.replace(&acme.provider.url, "[ISSUER]");
        TestResult::Ok(printed)
    };
    let first = run(r#"
        beeuni accounts use acme
        beeuni sso show
        beeuni sso set --domain example.com
        beeuni sso set --map-group developers
        printf '\xef\xbb\xbf%s\r\n' "$SECRET" | beeuni sso set --name acme --issuer $ISSUER --client-id beeuni --client-secret-stdin --domain example.com --map-group cn=web,ou=teams=Developers
        beeuni sso set --required
    "#)
    .await?;
    acme.sign_in(&verified("noor")).await?;
    let then = run("
        beeuni sso set --required --no-domains --no-group-mappings --json
        beeuni sso unlink noor@example.com --yes
        beeuni sso unlink noor@example.com --yes
        beeuni sso set --required false | grep Required
        beeuni sso rm --yes
        beeuni sso rm --yes
    ")
    .await?;
    insta::with_settings!({ filters => crate::cli::shell::VOLATILE.to_vec(), omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("sso", first + &then);
    });
    acme.server.finish().await
}
