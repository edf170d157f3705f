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
            make_private(&folder)?;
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

/// Closing a folder such as /tmp or /var/lib would break the machine, so one that serves others is refused.
#[cfg(unix)]
fn make_private(folder: &std::path::Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    const OPEN_TO_OTHERS: u32 = 0o077;
    const STICKY: u32 = 0o1000;
    let mode = folder.metadata()?.permissions().mode();
    if mode & OPEN_TO_OTHERS == 0 {
        return Ok(());
    }
    let mut entries = fs::read_dir(folder)?.flatten();
    let has_folders = entries.any(|entry| entry.path().is_dir() && entry.file_name() != "lost+found");
    let is_ours = folder.join("server-id").exists();
    if !is_ours && (has_folders || mode & STICKY != 0) {
        return Err(std::io::Error::other("other things use it, and Beeuni needs one that it can close to others"));
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
}
