//! `beeuni admin`: chores whose authority is that they can open the server's data.

use anyhow::{Context, Result};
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
        saved.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']).to_owned()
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
