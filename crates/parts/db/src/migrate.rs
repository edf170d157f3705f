//! Brings a database's schema up to date.

use sha2::{Digest, Sha256};

use crate::{Blob, Db, Error, Query, Result, Sql, params, sql};

/// One step of the schema. Besides portable SQL it may use `BLOB`, `SERIAL_KEY` and `WITHOUT ROWID`.
#[derive(Clone, Copy)]
pub struct Migration {
    pub name: &'static str,
    pub script: &'static str,
}

const LEDGER: &str = "CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, checksum BLOB NOT NULL)";
const APPLIED: Sql = sql!("SELECT name, checksum FROM migrations");
const RECORD: Sql = sql!("INSERT INTO migrations (name, checksum) VALUES ($1, $2)");

impl Db {
    /// Applies what is missing in one transaction. A schema from a newer version is refused untouched.
    pub async fn migrate(&self, migrations: &[Migration]) -> Result<()> {
        let tx = self.begin().await?;
        tx.lock("migrations").await?;
        tx.run_schema_script(LEDGER).await?;

        let applied: Vec<(String, bytes::Bytes)> = tx.all(APPLIED, params![]).await?;
        for (name, checksum) in &applied {
            let known = migrations.iter().find(|migration| migration.name == name);
            if known.is_none_or(|migration| Sha256::digest(migration.script)[..] != checksum[..]) {
                return Err(Error::Schema(format!(
                    "another version of Beeuni wrote this database (its migration {name} is not this version's). \
                     Run that version or a newer one."
                )));
            }
        }
        for migration in migrations.iter().filter(|migration| applied.iter().all(|(name, _)| name != migration.name)) {
            tx.run_schema_script(migration.script).await?;
            tx.execute(RECORD, params![migration.name, Blob(&Sha256::digest(migration.script))]).await?;
        }
        tx.commit().await
    }
}
