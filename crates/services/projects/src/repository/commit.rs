//! Makes a commit with no checkout.

use beeuni_api::Timestamp;
use beeuni_core::{Error, Result};

use super::Repository;

#[derive(Clone, Copy)]
pub(crate) struct Author<'a> {
    pub(crate) email: &'a str,
    pub(crate) time: Timestamp,
}

impl Author<'_> {
    /// As a commit's header has it.
    pub(super) fn signature(self) -> String {
        let email = self.email.replace(['<', '>'], "");
        let name = email.split('@').next().unwrap_or_default();
        format!("{name} <{email}> {} +0000", self.time.to_jiff().as_second())
    }
}

pub(crate) struct Commit<'a> {
    pub(crate) parent: Option<&'a str>,
    pub(crate) author: Author<'a>,
    pub(crate) message: &'a str,
    pub(crate) files: &'a [FileChange],
}

pub(crate) struct FileChange {
    pub(crate) path: String,
    /// Absent where the file is removed.
    pub(crate) content: Option<Vec<u8>>,
    pub(crate) is_executable: bool,
}

impl FileChange {
    pub(crate) fn plain(path: &str, text: &str) -> Self {
        Self { path: path.into(), content: Some(text.into()), is_executable: false }
    }
}

impl Repository {
    /// Returns the commit's id. Only for a draft, since it also moves the ref of `main`.
    pub(crate) async fn commit(&self, Commit { parent, author, message, files }: Commit<'_>) -> Result<String> {
        let data = |bytes: &[u8]| [format!("data {}\n", bytes.len()).as_bytes(), bytes, b"\n"].concat();
        let mut script = format!("commit refs/heads/main\nmark :1\ncommitter {}\n", author.signature()).into_bytes();
        script.extend(data(message.replace('\0', "").as_bytes()));
        script.extend(parent.map(|parent| format!("from {parent}\n")).unwrap_or_default().bytes());
        for FileChange { path, content, is_executable } in files {
            let path: String = path.bytes().map(|byte| format!("\\{byte:03o}")).collect();
            let mode = if *is_executable { "100755" } else { "100644" };
            script.extend(match content {
                Some(content) => [format!("M {mode} inline \"{path}\"\n").into_bytes(), data(content)].concat(),
                None => format!("D \"{path}\"\n").into_bytes(),
            });
        }
        script.extend(b"\nget-mark :1\n");
        Ok(self.git(&["fast-import", "--quiet"]).run(script).await?.map_err(Error::internal)?.trim().into())
    }
}
