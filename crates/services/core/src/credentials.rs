//! Makes credentials. A token is shown once, and only its hash is stored.

use beeuni_api::{
    AccountId, ConsentId, CredentialId, CredentialKind, Narrowing, Plaintext, SessionId, Timestamp, UserId,
};
use beeuni_db::{Blob, Json, Sql, Tx, params, sql};
use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};

use crate::{Caller, Result};

pub const SESSION_TOKEN_PREFIX: &str = "beeuni_ses_";
pub const SCIM_TOKEN_PREFIX: &str = "beeuni_scim_";
/// How many letters and digits follow a token's prefix.
pub const TOKEN_LETTERS: usize = 43;

/// A random secret of about 256 bits, after a prefix that lets people and scanners tell what it is.
pub fn random_token(prefix: &str) -> Plaintext {
    format!("{prefix}{}", Alphanumeric.sample_string(&mut rand::rng(), TOKEN_LETTERS)).into()
}

/// Tokens are random, so a fast hash is enough.
pub fn hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

pub struct NewCredential<'a> {
    pub kind: CredentialKind,
    pub user_id: UserId,
    pub name: Option<&'a str>,
    /// The approval that an app's token comes from, and goes with.
    pub consent_id: Option<ConsentId>,
    pub session_id: Option<SessionId>,
    pub narrowing: Narrowing,
    pub expires_at: Option<Timestamp>,
    /// Keeps a model from making itself a token that passes for a person.
    pub is_model_made: bool,
    /// The account through whose provider it was got, and the only one that it reaches.
    pub sso_account_id: Option<AccountId>,
    /// The account that registered the app whose token it is.
    pub only_account_id: Option<AccountId>,
}

impl NewCredential<'_> {
    /// One with all of the user's access, which never expires.
    pub fn of(kind: CredentialKind, user_id: UserId) -> Self {
        Self {
            kind,
            user_id,
            name: None,
            consent_id: None,
            session_id: None,
            narrowing: Narrowing::default(),
            expires_at: None,
            is_model_made: false,
            sso_account_id: None,
            only_account_id: None,
        }
    }

    /// One that a person makes for themselves. It is confined as the credential that makes it is.
    pub fn made_by(kind: CredentialKind, caller: &Caller) -> Self {
        Self { sso_account_id: caller.sso_account_id, ..Self::of(kind, caller.user_id) }
    }

    pub async fn issue(self, tx: &Tx, now: Timestamp) -> Result<(CredentialId, Plaintext)> {
        const INSERT: Sql = sql!(
            "INSERT INTO credentials (token_hash, credential_id, kind, user_id, name, consent_id, session_id,
                                      project_ids, read_only, created_at, expires_at, is_model_made, sso_account_id,
                                      only_account_id)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)"
        );
        let Self { kind, user_id, name, consent_id, session_id, narrowing, expires_at, is_model_made, .. } = self;
        let id = CredentialId::generate();
        let token = random_token(match kind {
            CredentialKind::BrowserSession => "beeuni_web_",
            CredentialKind::PersonalAccessToken => "beeuni_pat_",
            CredentialKind::OauthApp => "beeuni_oat_",
            CredentialKind::ScimToken => SCIM_TOKEN_PREFIX,
            CredentialKind::SessionToken => SESSION_TOKEN_PREFIX,
            CredentialKind::ServiceAccount => "beeuni_sa_",
        });
        let (hash, projects, read_only) = (hash(token.expose()), narrowing.project_ids.map(Json), narrowing.read_only);
        let row = params![
            Blob(&hash),
            id,
            kind,
            user_id,
            name,
            consent_id,
            session_id,
            projects,
            read_only,
            now,
            expires_at,
            is_model_made,
            self.sso_account_id,
            self.only_account_id,
        ];
        tx.execute(INSERT, row).await?;
        Ok((id, token))
    }
}
