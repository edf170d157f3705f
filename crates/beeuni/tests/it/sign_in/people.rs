//! Which user a provider's word leads to.

use std::time::Duration;

use beeuni_api::{
    AccountRole,
    accounts::{ListAccounts, RemoveMember, SetMember},
    audit::ListAudit,
    groups::{AddToGroup, CreateGroup, GetGroup},
    security::SignOutOtherBrowsers,
    sso::{FinishSso, StartSsoLink, UnlinkSso},
    users::{GetMe, SignIn},
};
use serde_json::{Value, json};

use super::{Company, code, verified, with};
use crate::{audit::events_of, scim::Directory, support::*};

#[tokio::test]
async fn a_newcomer_joins_only_with_a_verified_address_in_a_listed_domain_and_stays_out_once_removed() -> TestResult {
    let acme = Company::open().await?;
    for (claim, value, refusal) in [
        ("email_verified", json!(false), "email_unverified"),
        ("email_verified", json!("false"), "email_unverified"),
        ("email_verified", Value::Null, "email_unverified"),
        ("email", json!("noor@sub.example.com"), "not_a_member"),
        ("email", json!("noor@notexample.com"), "not_a_member"),
        ("email", Value::Null, "no_email"),
        ("error", json!("access_denied"), "forbidden"),
    ] {
        assert_eq!(code(acme.sign_in(&with(verified("noor"), claim, value)).await), refusal, "{claim}");
    }

    let noor = acme.sign_in(&with(verified("noor"), "email", json!("Noor@Example.com"))).await?;
    let me = noor.call(GetMe {}).await?;
    assert_eq!((&*me.email, me.account_id, me.by_sso), ("noor@example.com", acme.account_id, true));
    let accounts = noor.call(ListAccounts {}).await?.accounts;
    assert_eq!(accounts.iter().map(|it| (&*it.name, it.role)).collect::<Vec<_>>(), [("Acme", AccountRole::Member)]);
    let no_password = SignIn { email: me.email.parse()?, password: "".into() };
    assert_eq!(code(acme.server.anonymous().call(no_password).await), "wrong_password");

    // From now on she is known by the provider's subject, and her address is not.
    let renamed = with(verified("noor"), "email", json!("n@elsewhere.example"));
    assert_eq!(acme.sign_in(&renamed).await?.call(GetMe {}).await?.user_id, me.user_id);
    let successor = with(verified("noor"), "sub", json!("noor-2"));
    assert_eq!(code(acme.sign_in(&successor).await), "another_identity");
    acme.mira.call(UnlinkSso { account_id: acme.account_id, email: me.email.parse()? }).await?;
    assert_eq!(status(noor.call(GetMe {}).await), 401);
    let unvouched = with(successor.clone(), "email_verified", Value::Null);
    assert_eq!(code(acme.sign_in(&unvouched).await), "email_unverified");
    let noor = acme.sign_in(&successor).await?;

    acme.mira.call(RemoveMember { account_id: acme.account_id, user_id: me.user_id }).await?;
    assert_eq!(noor.call(ListAccounts {}).await?.accounts, []);
    assert_eq!(code(acme.sign_in(&successor).await), "not_a_member");
    acme.server.advance(Duration::from_hours(24))?;
    assert_eq!(status(noor.call(GetMe {}).await), 401);
    acme.server.finish().await
}

#[tokio::test]
async fn an_existing_user_is_linked_only_by_proving_both_sides() -> TestResult {
    let acme = Company::open().await?;
    let omar = &acme.omar;
    assert_eq!(code(acme.sign_in(&verified("omar")).await), "not_a_member");
    assert_eq!(code(acme.link(omar, &verified("omar")).await), "not_a_member");
    acme.add(omar, AccountRole::Member).await?;
    assert_eq!(code(acme.sign_in(&verified("omar")).await), "link_needed");
    assert_eq!(code(acme.sign_in(&with(verified("omar"), "email_verified", Value::Null)).await), "link_needed");

    acme.sign_in(&verified("noor")).await?;
    for someone_else in ["mira", "noor", "nobody"] {
        assert_eq!(code(acme.link(omar, &verified(someone_else)).await), "another_identity");
    }
    assert_eq!(
        code(acme.link(omar, &with(verified("omar"), "email_verified", json!(false))).await),
        "email_unverified"
    );
    let started = acme.server.browser(omar).await?.call(StartSsoLink { name: "acme".parse()?, next: None }).await?;
    omar.call(SignOutOtherBrowsers {}).await?;
    assert_eq!(code(acme.finish(acme.visit(started, &verified("omar")).await?).await), "sign_in_expired");

    acme.link(omar, &verified("omar")).await?;
    assert_eq!(acme.sign_in(&verified("omar")).await?.call(GetMe {}).await?.user_id, omar.user_id);
    acme.server.finish().await
}

#[tokio::test]
async fn a_user_of_the_accounts_directory_needs_no_verified_claim_and_no_other_provider_gets_them() -> TestResult {
    let acme = Company::open().await?;
    let directory = Directory::of(&acme.mira, acme.account_id).await?;
    let id = directory.add_user("lena@example.com").await?;
    let silent = with(verified("lena"), "email_verified", Value::Null);
    assert_eq!(code(acme.sign_in(&with(verified("lena"), "email_verified", json!(false))).await), "email_unverified");
    assert_eq!(acme.sign_in(&silent).await?.call(GetMe {}).await?.email, "lena@example.com");
    directory.set_active(200, &id, false).await?;
    assert_eq!(code(acme.sign_in(&silent).await), "not_a_member");
    directory.set_active(200, &id, true).await?;
    acme.sign_in(&silent).await?;
    // Listing an existing user in the directory does not hand them to the provider.
    directory.add_user("omar@example.com").await?;
    assert_eq!(code(acme.sign_in(&verified("omar")).await), "link_needed");

    let account_id = acme.omar.account_id;
    acme.omar.call(acme.change(with(acme.settings("omar"), "account_id", json!(account_id)))).await?;
    for name in ["lena", "mira"] {
        assert_eq!(code(acme.sign_in_at("omar", &verified(name)).await), "not_a_member");
        let email = format!("{name}@example.com").parse()?;
        acme.omar.call(SetMember { account_id, email, role: AccountRole::Member }).await?;
        assert_eq!(code(acme.sign_in_at("omar", &verified(name)).await), "link_needed");
    }
    acme.server.finish().await
}

#[tokio::test]
async fn an_answer_counts_once_in_time_and_only_for_the_browser_and_the_account_that_asked() -> TestResult {
    let acme = Company::open().await?;
    let answer = acme.visit(acme.start("acme").await?, &verified("noor")).await?;
    let other_issuer = answer.query.expose().replace("iss=http", "iss=https");
    for changed in [
        FinishSso { flow: acme.start("acme").await?.flow, ..answer.clone() },
        FinishSso { flow: "".into(), ..answer.clone() },
        FinishSso { account_id: acme.omar.account_id, ..answer.clone() },
        FinishSso { query: other_issuer.into(), ..answer.clone() },
    ] {
        assert_eq!(code(acme.finish(changed).await), "sign_in_expired");
    }
    acme.finish(answer.clone()).await?;
    assert!(acme.finish(answer).await.err().unwrap().detail.contains("invalid_grant"));

    let late = acme.visit(acme.start("acme").await?, &verified("noor")).await?;
    acme.server.advance(Duration::from_mins(15))?;
    assert_eq!(code(acme.finish(late).await), "sign_in_expired");
    acme.server.finish().await
}

#[tokio::test]
async fn mapped_groups_follow_the_provider_at_each_sign_in_and_others_are_left_alone() -> TestResult {
    let acme = Company::open().await?;
    let account_id = acme.account_id;
    let mut groups = Vec::new();
    for name in ["Developers", "Support", "Chess"] {
        groups.push(acme.mira.call(CreateGroup { account_id, name: name.parse()? }).await?.group_id);
    }
    let mapping = |theirs: &str, ours: &str| json!({ "provider_group": theirs, "group": ours });
    assert_eq!(status(acme.set(json!({ "group_mappings": [mapping("x", "Missing")] })).await), 400);
    let mappings = [mapping("web", "developers"), mapping("api", "developers"), mapping("help", "support")];
    acme.set(json!({ "group_mappings": mappings })).await?;

    let user_id = acme.sign_in(&verified("noor")).await?.call(GetMe {}).await?.user_id;
    acme.mira.call(AddToGroup { account_id, group_id: groups[2], members: vec![user_id.into()] }).await?;
    for claim in [json!(["web", "api", "Chess"]), json!(["api", "help"]), json!("help"), Value::Null] {
        acme.sign_in(&with(verified("noor"), "groups", claim)).await?;
    }
    let sign_ins = ListAudit { action: Some("user.sign_in_with_sso".into()), ..events_of(account_id) };
    let events = acme.mira.call(sign_ins).await?.events;
    let news: Vec<_> =
        events.iter().rev().map(|it| it.target.as_deref().unwrap().split_once(", ").unwrap().1).collect();
    assert_eq!(news, ["a new member", "joined Developers", "joined Support", "left Developers", "left Support"]);
    acme.server.finish().await
}

#[tokio::test]
async fn entras_claims_are_understood_and_a_token_with_too_many_groups_drops_none() -> TestResult {
    let acme = Company::with_provider_like("entra").await?;
    let account_id = acme.account_id;
    let group_id = acme.mira.call(CreateGroup { account_id, name: "Developers".parse()? }).await?.group_id;
    acme.set(acme.settings("acme")).await?;
    acme.set(
        json!({ "groups_claim": "roles", "group_mappings": [{ "provider_group": "web", "group": "developers" }] }),
    )
    .await?;

    let noor = json!({ "sub": "noor", "email": "noor@example.com", "roles": ["web"] });
    assert_eq!(code(acme.sign_in(&noor).await), "email_unverified");
    acme.sign_in(&with(noor, "xms_edov", json!(true))).await?;
    let overflowing = acme.sign_in(&json!({ "sub": "noor", "hasgroups": true })).await;
    assert!(overflowing.err().unwrap().detail.contains("cannot hold all your groups"));
    assert_eq!(acme.mira.call(GetGroup { account_id, group_id }).await?.member_count, 1);
    acme.server.finish().await
}
