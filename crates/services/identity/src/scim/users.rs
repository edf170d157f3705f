//! Changes to /Users. To be active is to be in the account.

use beeuni_api::{AccountRole, Problem, Response, UserId, excerpt, users::Email};
use beeuni_core::{Error, Result, audit::AuditedTx};
use beeuni_db::{Query, Sql, Tx, params, sql};
use http::StatusCode;
use serde_json::Value;

use super::{
    group_members,
    people::{self, Person},
    protocol::{Change, USER, fault, values},
    query::Wanted,
    wire::{self, Exchange},
};
use crate::membership;

const MAX_PROFILE_BYTES: usize = 32 * 1024;

/// The one that they sign in with: the primary one, else the one for work, else any, else their `userName`.
fn address(profile: &Value) -> Option<Email> {
    let mut emails: Vec<_> = values(&profile["emails"]).iter().collect();
    emails.sort_by_key(|email| (email["primary"] != true, email["type"] != "work"));
    let candidates = emails.into_iter().map(|email| &email["value"]).chain([&profile["userName"]]);
    candidates.filter_map(Value::as_str).find_map(|text| text.parse().ok())
}

/// Reads the body of a POST or a PUT.
fn whole_profile(exchange: &Exchange) -> Result<(Value, Email), Problem> {
    let profile = USER.clean(&exchange.body)?;
    let email = address(&profile).ok_or_else(|| {
        fault("invalidValue", "A User needs an email address. Map one to `emails`, or to `userName`.")
    })?;
    Ok((profile, email))
}

pub(super) async fn create(exchange: Exchange) -> Result<Response> {
    const USER_AT: Sql = sql!("SELECT user_id FROM users WHERE email = $1");
    let (mut profile, email) = whole_profile(&exchange)?;
    profile["active"] = (profile["active"] != false).into();

    let tx = exchange.begin().await?;
    require_free_name(&exchange, &tx, &profile, None).await?;
    let user_id = match tx.optional::<UserId>(USER_AT, params![email]).await? {
        Some(user_id) => user_id,
        None => membership::provision(&exchange.core, &tx, exchange.account_id(), &email).await?,
    };
    let known = people::find(&*tx, exchange.account_id(), user_id.as_str()).await?;
    if known.as_ref().is_some_and(|person| person.profile.is_some()) {
        let detail = format!("The User {user_id} already has the address {email}. Change or delete that one first.");
        return Err(fault("uniqueness", detail).into());
    }
    let resource = save(&exchange, tx, user_id, known.and_then(|person| person.role), &profile).await?;
    Ok(exchange.show(StatusCode::CREATED, &USER, resource))
}

pub(super) async fn replace(exchange: Exchange) -> Result<Response> {
    let (mut profile, _) = whole_profile(&exchange)?;
    let (tx, person) = begin_with_person(&exchange).await?;
    if profile["active"].is_null() {
        profile["active"] = person.role.is_some().into();
    }
    update(&exchange, tx, &person, &profile).await
}

pub(super) async fn patch(exchange: Exchange) -> Result<Response> {
    let changes = Change::read_all(&USER, &exchange.body)?;
    let (tx, person) = begin_with_person(&exchange).await?;
    let mut profile = person.attributes();
    for change in changes {
        change.apply(&mut profile)?;
    }
    update(&exchange, tx, &person, &USER.clean(&profile)?).await
}

pub(super) async fn delete(exchange: Exchange) -> Result<Response> {
    let (tx, person) = begin_with_person(&exchange).await?;
    if let Some(role) = person.role {
        remove(&exchange, &tx, person.user_id, role).await?;
    }
    people::forget(&tx, exchange.account_id(), person.user_id).await?;
    tx.commit(person.email).await?;
    Ok(wire::empty())
}

async fn begin_with_person(exchange: &Exchange) -> Result<(AuditedTx, Person)> {
    let tx = exchange.begin().await?;
    let person = people::find(&*tx, exchange.account_id(), exchange.id()).await?;
    let person = person.ok_or_else(|| exchange.not_found(&USER))?;
    exchange.writer.name_target(&person.email);
    Ok((tx, person))
}

async fn update(exchange: &Exchange, tx: AuditedTx, person: &Person, profile: &Value) -> Result<Response> {
    // A name that is kept is not checked, so that a clash from elsewhere never holds up a deactivation.
    if profile["userName"] != person.attributes()["userName"] {
        require_free_name(exchange, &tx, profile, Some(person.user_id)).await?;
    }
    if let Some(email) = address(profile).filter(|email| **email != person.email) {
        follow_address(exchange, &tx, person.user_id, &email).await?;
    }
    let resource = save(exchange, tx, person.user_id, person.role, profile).await?;
    Ok(exchange.show(StatusCode::OK, &USER, resource))
}

async fn require_free_name(exchange: &Exchange, tx: &Tx, profile: &Value, own: Option<UserId>) -> Result<()> {
    let folded = |profile: &Value| profile["userName"].as_str().unwrap_or_default().to_lowercase();
    let name = folded(profile);
    let others = people::load(tx, exchange.account_id(), Wanted::Keyed(&name)).await?;
    match others.iter().find(|other| Some(other.user_id) != own && folded(&other.attributes()) == name) {
        Some(Person { user_id, .. }) => {
            let detail = format!("The User {user_id} already has the userName {}. Change that one.", excerpt(&name));
            Err(fault("uniqueness", detail).into())
        }
        None => Ok(()),
    }
}

/// Whoever sets a user's address can have their password reset. So it follows the directory only while the user is
/// nothing but what this directory made. Otherwise the profile alone changes.
async fn follow_address(exchange: &Exchange, tx: &Tx, user_id: UserId, email: &Email) -> Result<()> {
    const FOLLOW: Sql = sql!(
        "UPDATE users SET email = $3
         WHERE user_id = $2 AND provisioned_by = $1 AND password_hash = '' AND NOT is_operator
           AND NOT EXISTS (SELECT 1 FROM users AS other WHERE other.email = $3)
           AND NOT EXISTS (SELECT 1 FROM scim_users AS entry WHERE entry.user_id = $2 AND entry.account_id <> $1)
           AND NOT EXISTS (SELECT 1 FROM account_members AS member
                           WHERE member.user_id = $2
                             AND CASE WHEN member.account_id = $1 THEN member.role = 'owner'
                                      ELSE member.account_id <> users.account_id END)"
    );
    tx.lock("users").await?;
    tx.execute(FOLLOW, params![exchange.account_id(), user_id, email]).await?;
    Ok(())
}

/// Stores the profile, brings the person into the account or out of it as that says, and commits.
async fn save(
    exchange: &Exchange,
    tx: AuditedTx,
    user_id: UserId,
    role: Option<AccountRole>,
    profile: &Value,
) -> Result<Value> {
    let (core, account_id) = (&exchange.core, exchange.account_id());
    if profile.to_string().len() > MAX_PROFILE_BYTES {
        let detail = format!("A User's attributes can take {MAX_PROFILE_BYTES} bytes. Map fewer of them.");
        return Err(Problem::too_large(detail).into());
    }
    people::store(&tx, account_id, user_id, profile, core.clock.now()).await?;
    let outcome = match (role, profile["active"].as_bool()) {
        (None, Some(true)) => {
            membership::join(core, &tx, account_id, user_id, AccountRole::Member).await?;
            group_members::wake(exchange, &tx, user_id).await?;
            ", activated"
        }
        (Some(role), Some(false)) => {
            group_members::lay_dormant(exchange, &tx, user_id).await?;
            remove(exchange, &tx, user_id, role).await?;
            ", deactivated"
        }
        _ => "",
    };
    let person = people::find(&*tx, account_id, user_id.as_str()).await?;
    let person = person.ok_or_else(|| Error::internal("a stored profile is gone"))?;
    tx.commit(format!("{}{outcome}", person.email)).await?;
    Ok(person.show(exchange))
}

/// Only an owner unmakes an owner, and a token is no way round that for the admin who made it.
async fn remove(exchange: &Exchange, tx: &Tx, user_id: UserId, role: AccountRole) -> Result<()> {
    if role == AccountRole::Owner && !exchange.directory.is_from_an_owner {
        let detail = "This person owns the account, and this token was not made by an owner. Have an owner remove \
                      them, or make the token.";
        return Err(Problem::forbidden(detail).into());
    }
    membership::remove(&exchange.core, tx, exchange.account_id(), user_id).await?;
    Ok(())
}
