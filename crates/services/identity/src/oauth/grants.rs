//! Connected apps, as the person who approved them sees them.

use std::sync::Arc;

use beeuni_api::{
    Done,
    oauth::{GrantList, ListGrants, RevokeGrant},
};
use beeuni_core::{Call, Result};
use beeuni_db::{Query, Sql, params, sql};

use super::OAuth;

pub(super) async fn list_grants(oauth: Arc<OAuth>, Call { proof, .. }: Call<ListGrants>) -> Result<GrantList> {
    // An app's consents all have one narrowing, so the newest speaks for them.
    const LIST: Sql = sql!(
        "WITH live AS (SELECT * FROM oauth_consents
                       WHERE user_id = $1 AND expires_at > $2 AND (sso_account_id = $3 OR $3 IS NULL))
         SELECT client_id, name, account_id IS NOT NULL AS verified, redirect_host, narrowing, approved_at,
                (SELECT max(coalesce(token.last_used_at, own.renewed_at))
                 FROM live AS own LEFT JOIN credentials AS token USING (consent_id)
                 WHERE own.client_id = newest.client_id) AS last_used_at
         FROM live AS newest JOIN oauth_clients USING (client_id)
         WHERE consent_id IN (SELECT max(consent_id) FROM live GROUP BY client_id)
         ORDER BY consent_id DESC"
    );
    let (core, caller) = (&oauth.core, proof.caller());
    Ok(GrantList { grants: core.db.all(LIST, params![caller.user_id, core.clock.now(), caller.sso_account_id]).await? })
}

pub(super) async fn revoke_grant(_: Arc<OAuth>, Call { proof, input, writer, .. }: Call<RevokeGrant>) -> Result<Done> {
    const REVOKE: Sql = sql!(
        "DELETE FROM oauth_consents WHERE user_id = $1 AND client_id = $2 AND (sso_account_id = $3 OR $3 IS NULL)"
    );
    let tx = writer.begin().await?;
    if tx.execute(REVOKE, params![proof.caller().user_id, input.client_id, proof.caller().sso_account_id]).await? == 0 {
        return Err(input.client_id.not_found().into());
    }
    tx.commit(input.client_id).await?;
    Ok(Done {})
}
