//! `beeuni admin`: chores whose authority is that they can open the server's data.

use anyhow::{Context, Result, ensure};
use beeuni_api::users::Email;
use clap::{Args, Subcommand};

use crate::storage::Storage;

#[derive(Subcommand)]
pub enum Chore {
    /// Create a user, with an account and a personal access token. The first is the operator
    #[command(
        after_help = "Example:\n  beeuni admin create-user --email mira@example.com --password-stdin < password.txt"
    )]
    CreateUser(CreateUser),
}

#[derive(Args)]
pub struct CreateUser {
    /// The address that they sign in with
    #[arg(long)]
    email: Email,
    /// Read the password from standard input, and do not ask for it
    #[arg(long)]
    password_stdin: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    storage: Storage,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(chore: Chore) -> Result<()> {
    let Chore::CreateUser(CreateUser { email, password_stdin, json, storage }) = chore;
    let password = if password_stdin {
        let saved = std::io::read_to_string(std::io::stdin()).context("the password is not UTF-8 text")?;
        password_in(&saved)?.to_owned()
    } else {
        let question = dialoguer::Password::new().with_prompt("Password").with_confirmation("Again", "They differ.");
        question.interact().context("cannot ask for a password here. Pipe one in with --password-stdin")?
    };
    let user =
        beeuni_identity::create_user_with_token(&storage.open_database().await?, &email, password.into()).await?;

    if json {
        println!("{}", serde_json::to_string_pretty(&user)?);
    } else {
        println!("Created {email}{}.", if user.is_operator { ", the operator of this server" } else { "" });
        println!("  user     {}\n  account  {}\n  token    {}", user.user_id, user.account_id, user.token.expose());
        println!("The token is shown only this once.");
    }
    Ok(())
}

/// What could not be seen in the file is refused, since its owner would never guess it at sign-in.
fn password_in(saved: &str) -> Result<&str> {
    let mut lines = saved.trim_start_matches('\u{feff}').split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    let password = lines.next().unwrap_or_default();
    ensure!(lines.next().is_none(), "standard input has more than one line. Give the password alone");
    ensure!(password == password.trim(), "the password starts or ends with a space. Remove it");
    Ok(password)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_read_however_its_file_was_saved_unless_that_is_ambiguous() {
        for saved in ["two words", "\u{feff}two words\r\n", "\n  \ntwo words\n\n \n"] {
            assert_eq!(password_in(saved).unwrap(), "two words");
        }
        assert!(password_in("two words \n").unwrap_err().to_string().contains("a space"));
        assert!(password_in("two\nwords\n").unwrap_err().to_string().contains("more than one line"));
    }
}
