//! Setting up an account's provider.

use std::sync::Arc;

use beeuni_api::{
    AccountId, AccountRole, Done, Problem, UserId, can, disturbs_a_line, excerpt,
    sso::{GetSso, GroupMapping, RemoveSso, SetSso, Sso, SsoProvider, UnlinkSso, redirect_uri},
};
use beeuni_core::{Allowed, Call, Core, Result, Routes, handing_out::require_account_role};
use beeuni_db::{Blob, Json, Query, Sql, Tx, params, sql};

use super::{Provider, openid::Discovery};
use crate::browser_sessions;

const MAX_DOMAINS: usize = 100;
const MAX_MAPPINGS: usize = 2000;
const MAX_TEXT_BYTES: usize = 1000;

type Proof = Allowed<can::ManageSso>;

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(get_sso).add(set_sso).add(remove_sso).add(unlink_sso);
}

async fn describe(core: &Core, db: &impl Query, account_id: AccountId) -> Result<Sso> {
    const LINKS: Sql = sql!("SELECT count(*) FROM sso_links WHERE account_id = $1");
    const MAPPINGS: Sql = sql!(
        "SELECT provider_group, name AS \"group\" FROM sso_group_mappings AS mapping JOIN groups USING (group_id)
         WHERE mapping.account_id = $1 ORDER BY folded_name, provider_group"
    );
    let redirect_uri = redirect_uri(&core.public_url, account_id);
    let Some(stored) = Provider::of(db, account_id).await? else { return Ok(Sso { redirect_uri, provider: None }) };
    let provider = SsoProvider {
        sign_in_url: format!("{}/sso/{}", core.public_url, stored.name),
        name: stored.name,
        issuer: stored.discovery.issuer,
        client_id: stored.client_id,
        has_secret: stored.sealed_secret.is_some(),
        domains: stored.domains,
        groups_claim: stored.groups_claim,
        group_mappings: db.all(MAPPINGS, params![account_id]).await?,
        required: stored.is_required,
        listed: stored.is_listed,
        linked_people: db.one(LINKS, params![account_id]).await?,
    };
    Ok(Sso { redirect_uri, provider: Some(provider) })
}

async fn get_sso(core: Arc<Core>, Call { proof, .. }: Call<GetSso>) -> Result<Sso> {
    describe(&core, &core.db, proof.account_id).await
}

fn one_line(what: &str, text: &str) -> Result<String, Problem> {
    if (1..=MAX_TEXT_BYTES).contains(&text.trim().len()) && !text.trim().contains(disturbs_a_line) {
        return Ok(text.trim().into());
    }
    let detail = format!("{} cannot be {what}. Use one line of 1 to {MAX_TEXT_BYTES} bytes.", excerpt(text));
    Err(Problem::invalid_input(detail))
}

/// The provider as it would be after the change.
async fn changed(core: &Core, proof: &Proof, old: Option<&Provider>, input: &SetSso) -> Result<Provider> {
    let missing =
        || Problem::invalid_input("Single sign-on is not set up yet. Give a name, an issuer and a client ID.");
    let name = input.name.as_deref().or(old.map(|old| &*old.name)).ok_or_else(missing)?;
    let client_id = input.client_id.as_deref().or(old.map(|old| &*old.client_id)).ok_or_else(missing)?;
    let domains = input.domains.as_ref().map(|domains| domains.iter().map(ToString::to_string).collect::<Vec<_>>());
    let mut domains = domains.or(old.map(|old| old.domains.clone())).unwrap_or_default();
    domains.sort_unstable();
    domains.dedup();
    if domains.len() > MAX_DOMAINS || input.group_mappings.as_ref().is_some_and(|all| all.len() > MAX_MAPPINGS) {
        return Err(
            Problem::invalid_input(format!("Give at most {MAX_DOMAINS} domains and {MAX_MAPPINGS} mappings.")).into()
        );
    }
    let mut new = Provider {
        account_id: proof.account_id,
        name: name.into(),
        client_id: one_line("a client ID", client_id)?,
        // Not read unasked, so that the requirement can be lifted while the provider is down.
        discovery: match &input.issuer {
            Some(issuer) => Discovery::of(core, &one_line("an issuer", issuer)?).await?,
            None => old.ok_or_else(missing)?.discovery.clone(),
        },
        sealed_secret: None,
        domains,
        groups_claim: input.groups_claim.as_deref().or(old.map(|old| &*old.groups_claim)).unwrap_or("groups").into(),
        is_required: input.required.unwrap_or(old.is_some_and(|old| old.is_required)),
        is_listed: false,
    };
    let same = old.filter(|old| old.has_subjects_of(&new));
    new.sealed_secret = match &input.client_secret {
        Some(secret) if secret.expose().trim().is_empty() => None,
        Some(secret) => Some(core.vault.seal(&new.secret_place(), &secret.expose().trim().into())?.into()),
        None => same.and_then(|old| old.sealed_secret.clone()),
    };
    // The button speaks for the whole server, so the operator chooses its name and where it leads.
    let may_be_listed = proof.caller().is_operator || same.is_some_and(|old| old.is_listed && old.name == new.name);
    if input.listed == Some(true) && !may_be_listed {
        return Err(Problem::forbidden("Only the operator puts a provider on the sign-in page. Ask them to.").into());
    }
    new.is_listed = may_be_listed && input.listed.unwrap_or(old.is_some_and(|old| old.is_listed));
    Ok(new)
}

/// Whoever chooses the provider can sign in as anyone who is known by their address, and join any group.
async fn guard_choice(tx: &Tx, proof: &Proof, touches_links: bool) -> Result<()> {
    const HAS_OWNER_BY_ADDRESS: Sql = sql!(
        "SELECT EXISTS (SELECT 1 FROM account_members AS member JOIN users USING (user_id)
                        WHERE member.account_id = $1 AND role = 'owner' AND provisioned_by = $1)"
    );
    tx.lock(proof.account_id.as_str()).await?;
    let needs_owner = touches_links && tx.one::<bool>(HAS_OWNER_BY_ADDRESS, params![proof.account_id]).await?;
    let least = if needs_owner { AccountRole::Owner } else { AccountRole::Admin };
    require_account_role(tx, proof.caller(), proof.account_id, least).await
}

async fn forget_people(tx: &Tx, account_id: AccountId) -> Result<()> {
    const UNLINK: Sql = sql!("DELETE FROM sso_links WHERE account_id = $1");
    const SIGN_OUT: Sql = sql!("DELETE FROM credentials WHERE sso_account_id = $1 AND kind = $2");
    tx.execute(UNLINK, params![account_id]).await?;
    tx.execute(SIGN_OUT, params![account_id, browser_sessions::KIND]).await?;
    Ok(())
}

async fn store(tx: &Tx, provider: &Provider) -> Result<()> {
    const IS_TAKEN: Sql = sql!("SELECT EXISTS (SELECT 1 FROM sso_providers WHERE name = $1 AND account_id <> $2)");
    const PUT: Sql = sql!(
        "INSERT INTO sso_providers (account_id, name, discovery, client_id, sealed_secret, domains, groups_claim,
                                    is_required, is_listed)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (account_id) DO UPDATE SET name = $2, discovery = $3, client_id = $4, sealed_secret = $5,
                                                domains = $6, groups_claim = $7, is_required = $8, is_listed = $9"
    );
    let Provider { account_id, name, discovery, client_id, domains, groups_claim, is_required, is_listed, .. } =
        provider;
    tx.lock("sso names").await?;
    if tx.one(IS_TAKEN, params![name, account_id]).await? {
        return Err(Problem::conflict(format!("Another account signs in as {name}. Choose another name.")).into());
    }
    let (discovery, secret, domains) = (Json(discovery), provider.sealed_secret.as_deref().map(Blob), Json(domains));
    let row = params![account_id, name, discovery, client_id, secret, domains, groups_claim, is_required, is_listed];
    tx.execute(PUT, row).await?;
    Ok(())
}

async fn store_mappings(tx: &Tx, account_id: AccountId, mappings: &[GroupMapping]) -> Result<()> {
    const CLEAR: Sql = sql!("DELETE FROM sso_group_mappings WHERE account_id = $1");
    const MAP: Sql = sql!(
        "INSERT INTO sso_group_mappings (account_id, group_id, provider_group)
         SELECT account_id, group_id, $3 FROM groups WHERE account_id = $1 AND folded_name = $2
         ON CONFLICT (account_id, group_id, provider_group) DO UPDATE SET provider_group = $3"
    );
    tx.execute(CLEAR, params![account_id]).await?;
    for GroupMapping { provider_group, group } in mappings {
        let provider_group = one_line("a provider's group", provider_group)?;
        if tx.execute(MAP, params![account_id, group.trim().to_lowercase(), provider_group]).await? == 0 {
            let detail = format!("This account has no group {}. Make it with `beeuni groups create`.", excerpt(group));
            return Err(Problem::invalid_input(detail).into());
        }
    }
    Ok(())
}

async fn set_sso(core: Arc<Core>, Call { proof, input, writer, .. }: Call<SetSso>) -> Result<Sso> {
    let account_id = proof.account_id;
    let old = Provider::of(&core.db.by_key(), account_id).await?;
    let new = changed(&core, &proof, old.as_ref(), &input).await?;
    let is_another = !old.as_ref().is_some_and(|old| old.has_subjects_of(&new));

    let tx = writer.begin().await?;
    guard_choice(&tx, &proof, is_another).await?;
    if Provider::of(&*tx, account_id).await? != old {
        return Err(Problem::conflict("Someone changed single sign-on just now. Look at it, and try again.").into());
    }
    if is_another {
        forget_people(&tx, account_id).await?;
    }
    store(&tx, &new).await?;
    if let Some(mappings) = &input.group_mappings {
        store_mappings(&tx, account_id, mappings).await?;
    }
    let sso = describe(&core, &*tx, account_id).await?;
    let is_untried = sso.provider.as_ref().is_some_and(|provider| provider.linked_people == 0);
    if new.is_required && is_untried && (is_another || old.is_some_and(|old| !old.is_required)) {
        let detail = "Nobody has signed in through this provider yet. Save it as not required, and try it first.";
        return Err(Problem::conflict(detail).into());
    }
    let need = if new.is_required { "required" } else { "optional" };
    tx.commit(format!("{}, {need}, {}", new.name, new.discovery.issuer)).await?;
    Ok(sso)
}

async fn remove_sso(_: Arc<Core>, Call { proof, writer, .. }: Call<RemoveSso>) -> Result<Done> {
    const REMOVE: Sql = sql!("DELETE FROM sso_providers WHERE account_id = $1 RETURNING name");
    let tx = writer.begin().await?;
    guard_choice(&tx, &proof, true).await?;
    let name: Option<String> = tx.optional(REMOVE, params![proof.account_id]).await?;
    let name =
        name.ok_or_else(|| Problem::not_found("This account has no single sign-on. `beeuni sso set` adds it."))?;
    forget_people(&tx, proof.account_id).await?;
    tx.commit(name).await?;
    Ok(Done {})
}

async fn unlink_sso(_: Arc<Core>, Call { proof, input, writer, .. }: Call<UnlinkSso>) -> Result<Done> {
    const UNLINK: Sql = sql!(
        "DELETE FROM sso_links WHERE account_id = $1 AND user_id = (SELECT user_id FROM users WHERE email = $2)
         RETURNING user_id"
    );
    const ROLE: Sql = sql!("SELECT role FROM account_members WHERE account_id = $1 AND user_id = $2");
    let (account_id, tx) = (proof.account_id, writer.begin().await?);
    tx.lock(account_id.as_str()).await?;
    let user_id: UserId = tx.optional(UNLINK, params![account_id, input.email]).await?.ok_or_else(|| {
        Problem::not_found(format!(
            "{} has not signed in through this account's provider. Check the address.",
            input.email
        ))
    })?;
    let role: Option<AccountRole> = tx.optional(ROLE, params![account_id, user_id]).await?;
    guard_choice(&tx, &proof, role == Some(AccountRole::Owner)).await?;
    browser_sessions::end_all(&tx, user_id, Some(account_id), None).await?;
    tx.commit(&input.email).await?;
    Ok(Done {})
}
