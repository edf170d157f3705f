//! Makes a commit with no checkout.

use beeuni_api::Timestamp;
use beeuni_core::{Error, Result};

use super::Repository;

pub(crate) struct Commit<'a> {
    pub(crate) parent: Option<&'a str>,
    /// Its author's.
    pub(crate) email: &'a str,
    pub(crate) time: Timestamp,
    pub(crate) message: &'a str,
    /// The path and the text of each file that it writes.
    pub(crate) files: &'a [(&'a str, &'a str)],
}

impl Repository {
    /// Returns the commit's id. Only for a draft, since it also moves the ref of `main`.
    pub(crate) async fn commit(&self, Commit { parent, email, time, message, files }: Commit<'_>) -> Result<String> {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let email = email.replace(['<', '>'], "");
        let (name, seconds) = (email.split('@').next().unwrap_or_default(), time.to_jiff().as_second());

        let mut script = format!("commit refs/heads/main\nmark :1\ncommitter {name} <{email}> {seconds} +0000\n");
        script += &data(&message.replace('\0', ""));
        script.extend(parent.map(|parent| format!("from {parent}\n")));
        for (path, text) in files {
            let path: String = path.bytes().map(|byte| format!("\\{byte:03o}")).collect();
            script += &format!("M 100644 inline \"{path}\"\n{}", data(text));
        }
        script += "\nget-mark :1\n";
        Ok(self.git(&["fast-import", "--quiet"]).run(script).await?.map_err(Error::internal)?.trim().into())
    }
}
