//! Where things are kept: the data folder and the database.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use beeuni_core::MIGRATIONS;
use beeuni_db::Db;
use clap::Args;

#[derive(Args)]
pub struct Storage {
    /// Where everything is stored [default: beeuni, in this user's data folder]
    #[arg(long, env = "BEEUNI_DATA_DIR", value_name = "FOLDER")]
    data_dir: Option<PathBuf>,

    /// A postgres:// URL [default: SQLite, in the data folder]
    #[arg(long, env = "BEEUNI_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
}

impl Storage {
    /// Makes the folder if need be, and closes it to all but its owner.
    pub fn data_dir(&self) -> Result<PathBuf> {
        let folder = self.data_dir.clone().or_else(|| Some(dirs::data_dir()?.join("beeuni")));
        let folder = folder.context("this user has no home folder. Name a folder with --data-dir")?;
        let prepare = || {
            fs::create_dir_all(&folder)?;
            #[cfg(unix)]
            fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            folder.canonicalize()
        };
        prepare().with_context(|| format!("cannot keep data in {} (name another with --data-dir)", folder.display()))
    }

    pub async fn open_database(&self) -> Result<Db> {
        let db = match &self.database_url {
            None => Db::open_sqlite(&self.data_dir()?.join("beeuni.sqlite")),
            Some(url) => {
                let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
                ensure!(is_postgres, "--database-url takes a postgres:// URL. Leave it out to use SQLite");
                Db::open_postgres(url)
            }
        };
        let migrated = async {
            let db = db?;
            db.migrate(MIGRATIONS).await.map(|()| db)
        };
        // The error already spells out its causes.
        migrated.await.map_err(|error| anyhow::anyhow!("cannot open the database: {error}"))
    }
}
