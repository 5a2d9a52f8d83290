//! Keeps one OAuth token fresh, for every connection of both planes.

use std::time::Duration;

use tokio::{sync::watch, time::sleep};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;
use wasmill_core::config::{Connection, OAuthClient};

use super::{Token, token_server::TokenServer};
use crate::kafka::{Backoff, Error, Result};

/// A server that hands out one token until it expires must not be asked ever faster.
const MIN_RENEWAL_WAIT: Duration = Duration::from_millis(250);

pub struct Tokens {
    latest: watch::Receiver<Latest>,
    _renewal: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Latest {
    token: Option<Token>,
    /// Why there is no newer one.
    failure: Option<Error>,
}

impl Latest {
    fn usable(&self) -> Option<&Token> {
        self.token.as_ref().filter(|token| token.remaining().is_some())
    }
}

impl Tokens {
    pub fn start(client: &OAuthClient, connection: &Connection) -> Result<Self> {
        let server = TokenServer::new(client, connection.connect_timeout)?;
        let (publish, latest) = watch::channel(Latest::default());
        let renewal = renew(server, Backoff::of(connection), publish).in_current_span();
        Ok(Self { latest, _renewal: AbortOnDropHandle::new(tokio::spawn(renewal)) })
    }

    /// A token that has not expired, or the reason that there is none.
    pub async fn current(&self) -> Result<Token> {
        let mut outcome = None;
        let mut latest = self.latest.clone();
        let known = latest.wait_for(|latest| {
            outcome = latest.usable().cloned().map(Ok).or_else(|| latest.failure.clone().map(Err));
            outcome.is_some()
        });
        drop(known.await);
        outcome.unwrap_or_else(|| Err(Error::permanent("OAuth tokens are no longer renewed")))
    }

    /// Why there is no token to sign in with, if there is none.
    pub fn trouble(&self) -> Option<Error> {
        let latest = self.latest.borrow();
        latest.failure.clone().filter(|_| latest.usable().is_none())
    }

    /// Hands over the token and each later one, until `take` returns false.
    pub fn supply(&self, mut take: impl FnMut(&Token) -> bool + Send + 'static) {
        let mut latest = self.latest.clone();
        tokio::spawn(async move {
            loop {
                let token = latest.borrow_and_update().usable().cloned();
                if token.is_some_and(|token| !take(&token)) || latest.changed().await.is_err() {
                    return;
                }
            }
        });
    }
}

/// Renews at half of a token's life, which leaves the other half to ride out an outage.
async fn renew(server: TokenServer, mut backoff: Backoff, publish: watch::Sender<Latest>) {
    loop {
        let wait = match server.token().await {
            Ok(token) => {
                let wait = (token.remaining().unwrap_or_default() / 2).max(MIN_RENEWAL_WAIT);
                let before = publish.send_replace(Latest { token: Some(token), failure: None });
                if before.token.is_some() && before.failure.is_some() {
                    tracing::info!("the OAuth token is renewed again");
                }
                backoff.reset();
                wait
            }
            Err(error) => {
                publish.send_modify(|latest| {
                    if latest.token.is_some() && latest.failure.is_none() {
                        tracing::warn!(
                            "cannot renew the OAuth token, and will keep trying: {error}"
                        );
                    }
                    latest.failure = Some(error);
                });
                backoff.step()
            }
        };
        sleep(wait).await;
    }
}
