//! `wasmill secret`.

use std::io::{IsTerminal, Read, stdin};

use anyhow::{Context, ensure};
use reqwest::Method;

use super::show;
use crate::{
    cli::{
        exit::{Exit, Outcome},
        table,
    },
    server::api::{Nothing, Secrets, SetSecret},
};

/// More than the server takes, so that it is the server that names the limit.
const READ_BYTES: u64 = 128 << 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: super::Args,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store the value on stdin, which a setting then names as { secret = "NAME" }
    Set { name: String },
    /// List the names of secrets; their values are never shown
    List {
        /// Print JSON in place of a table
        #[arg(long)]
        json: bool,
    },
    /// Delete a secret that no pipeline uses
    #[command(alias = "remove")]
    Delete { name: String },
}

pub async fn run(args: Args) -> Outcome {
    let client = args.server.connect()?;
    match args.action {
        Action::Set { name } => {
            let value = read_value().map_err(Exit::usage)?;
            let Nothing {} =
                client.call(Method::PUT, &["secrets", &name], &SetSecret { value }).await?;
            tracing::info!("stored secret {name}");
        }
        Action::Delete { name } => {
            let Nothing {} = client.call(Method::DELETE, &["secrets", &name], &Nothing {}).await?;
            tracing::info!("deleted secret {name}");
        }
        Action::List { json } => {
            let text = |Secrets { secrets }: &Secrets| table::render(&["name", "set_at"], secrets);
            show(&client.get(&["secrets"]).await?, json, text)?;
        }
    }
    Ok(())
}

/// Without the line's end that `echo` or an editor adds.
fn read_value() -> anyhow::Result<String> {
    if stdin().is_terminal() {
        tracing::info!("type the value, then Enter and Ctrl-D");
    }
    let mut text = String::new();
    stdin()
        .take(READ_BYTES)
        .read_to_string(&mut text)
        .context("cannot read the value as UTF-8 text")?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let value = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text);
    ensure!(!value.is_empty(), "give the value on stdin, as in `wasmill secret set NAME < FILE`");
    Ok(value.into())
}
