//! `beeuni admin`: chores whose authority is that they can open the server's data.

use anyhow::{Context, Result, ensure};
use beeuni_api::{Plaintext, users::Email};
use clap::{Args, Subcommand};

use crate::storage::Storage;

#[derive(Subcommand)]
pub enum Chore {
    /// Create a user, with an account and a personal access token. The first is the operator
    #[command(
        after_help = "Example:\n  beeuni admin create-user --email mira@example.com --password-stdin < password.txt"
    )]
    CreateUser {
        #[command(flatten)]
        user: User,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Give a user a new password, and sign them out of every browser
    #[command(after_help = "Example:\n  beeuni admin reset-password --email mira@example.com")]
    ResetPassword {
        #[command(flatten)]
        user: User,
        /// Also turn off their two-factor sign-in
        #[arg(long)]
        remove_totp: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct User {
    /// The address that they sign in with
    #[arg(long)]
    email: Email,
    /// Read the password from standard input, and do not ask for it
    #[arg(long)]
    password_stdin: bool,
    #[command(flatten)]
    storage: Storage,
}

impl User {
    fn read_password(&self) -> Result<Plaintext> {
        if self.password_stdin {
            let saved = std::io::read_to_string(std::io::stdin()).context("the password is not UTF-8 text")?;
            return Ok(password_in(&saved)?.into());
        }
        let question = dialoguer::Password::new().with_prompt("Password").with_confirmation("Again", "They differ.");
        Ok(question.interact().context("cannot ask for a password here. Pipe one in with --password-stdin")?.into())
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(chore: Chore) -> Result<()> {
    match chore {
        Chore::CreateUser { user, json } => create_user(user, json).await,
        Chore::ResetPassword { user, remove_totp, json } => reset_password(user, remove_totp, json).await,
    }
}

async fn create_user(user: User, json: bool) -> Result<()> {
    let (password, User { email, storage, .. }) = (user.read_password()?, user);
    let user = beeuni_identity::create_user_with_token(&storage.open_database().await?, &email, password).await?;

    if json {
        println!("{}", serde_json::to_string_pretty(&user)?);
    } else {
        println!("Created {email}{}.", if user.is_operator { ", the operator of this server" } else { "" });
        println!("  user     {}\n  account  {}\n  token    {}", user.user_id, user.account_id, user.token.expose());
        println!("The token is shown only this once.");
    }
    Ok(())
}

async fn reset_password(user: User, remove_totp: bool, json: bool) -> Result<()> {
    let (password, User { email, storage, .. }) = (user.read_password()?, user);
    let db = storage.open_database().await?;
    let has_totp = beeuni_identity::reset_password(&db, &email, password, remove_totp).await?;

    if json {
        println!("{:#}", serde_json::json!({ "email": email, "has_totp": has_totp }));
    } else {
        println!("{email} has the new password, and is signed out of every browser. Their tokens still work.");
        if has_totp {
            println!("They still need their second factor. If it is lost, add --remove-totp.");
        }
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
