//! What `--embedding-model` names.

use std::path::{Path, PathBuf};

use beeuni_search::Model;

use super::hub::Repository;

const OTHER_WAYS: &str = "Or give --embedding-model another hub id, a folder that holds a model, or `off`.";

#[derive(Clone)]
pub enum ModelSource {
    Off,
    Folder(PathBuf),
    Hub(Repository),
}

impl From<&str> for ModelSource {
    fn from(text: &str) -> Self {
        match Repository::named(text.trim()) {
            _ if text.trim().eq_ignore_ascii_case("off") => Self::Off,
            Some(repository) if !Path::new(text).is_dir() => Self::Hub(repository),
            _ => Self::Folder(text.into()),
        }
    }
}

impl ModelSource {
    /// Where its files are, unless they have yet to be fetched.
    pub(super) fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Off => None,
            Self::Folder(folder) => Some(folder.clone()),
            Self::Hub(repository) => repository.cached(),
        }
    }

    pub(super) async fn load(&self) -> Result<Model, String> {
        let folder = match (self.folder(), self) {
            (Some(folder), _) => folder,
            (None, Self::Hub(repository)) => repository.fetch().await.map_err(|cause| unfetched(repository, &cause))?,
            (None, _) => return Err("The embedding model is switched off.".into()),
        };
        let shown = folder.display().to_string();
        let loaded = tokio::task::spawn_blocking(move || Model::load(&folder).map_err(|cause| cause.to_string())).await;
        loaded.unwrap_or_else(|panic| Err(panic.to_string())).map_err(|cause| {
            format!("The embedding model in {shown} cannot be used: {cause}. Replace its files. {OTHER_WAYS}")
        })
    }

    /// How it stands, for `doctor`. This downloads no model.
    pub async fn examine(&self) -> Result<String, String> {
        match (self.folder(), self) {
            (Some(folder), _) => self.load().await.map(|_| format!("by words and meaning, with {}", folder.display())),
            (None, Self::Hub(repository)) => {
                repository.probe().await.map_err(|cause| unfetched(repository, &cause))?;
                Ok(format!("by words, and by meaning once the first connector has fetched {repository}"))
            }
            (None, _) => Ok("by words alone, since --embedding-model is off".into()),
        }
    }
}

fn unfetched(repository: &Repository, cause: &str) -> String {
    let cause = cause.trim_end_matches('.');
    format!("The embedding model {repository} cannot be fetched: {cause}. Check HF_ENDPOINT and HF_HOME. {OTHER_WAYS}")
}
