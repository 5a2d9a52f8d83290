//! Opens connections that are encrypted, signed in and ready for requests.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use kafka_protocol::messages::{ApiVersionsRequest, MetadataRequest};
use secrecy::{ExposeSecret, SecretString};
use tokio::{net::TcpStream, time::timeout};
use wasmill_core::config::{self, Sasl};

use super::{
    calls::{check, text},
    connection::{Connection, Framer, Stream},
    sasl::{self, Offer},
    socket,
    tls::{Encryption, refused_certificate},
};
use crate::kafka::{
    Error, Result,
    security::{Certificates, Token, Tokens},
};

/// One side's way into the cluster. The control plane is set up from the same value.
pub struct Dialer {
    pub settings: config::Connection,
    /// The certificates and key, as librdkafka's properties.
    pub(in crate::kafka) pem_properties: Vec<(&'static str, SecretString)>,
    pub(in crate::kafka) tokens: Option<Tokens>,
    encryption: Option<Encryption>,
    /// A broker has let us in, so from now on a closed connection is no sign of wrong settings.
    admitted: AtomicBool,
}

impl Dialer {
    /// Fails only for wrong settings.
    pub fn new(settings: config::Connection) -> Result<Self> {
        let (mut encryption, mut pem_properties) = (None, Vec::new());
        if let Some(tls) = &settings.security.tls {
            let certificates = Certificates::open(tls)?;
            let unusable =
                |error| Error::permanent(format!("cannot use the certificates: {error}"));
            encryption = Some(Encryption::new(tls, &certificates).map_err(unusable)?);
            let properties = certificates.as_properties().map_err(unusable)?;
            pem_properties.extend(properties.into_iter().map(|(name, pem)| (name, pem.into())));
        }
        let tokens = match &settings.security.sasl {
            Some(Sasl::OAuth(client)) => Some(Tokens::start(client, &settings)?),
            _ => None,
        };
        Ok(Self { settings, pem_properties, tokens, encryption, admitted: AtomicBool::new(false) })
    }

    pub fn lacks_token(&self) -> Option<Error> {
        self.tokens.as_ref()?.trouble()
    }

    pub(super) async fn dial(&self, address: &str) -> Result<Connection> {
        let token = match &self.tokens {
            Some(tokens) => Some(tokens.current().await?),
            None => None,
        };
        let limit = self.settings.connect_timeout;
        let late =
            |_| Error::transient(format!("broker {address} did not answer within {limit:?}"));
        timeout(limit, self.connect(address, token)).await.map_err(late)?
    }

    async fn connect(&self, address: &str, token: Option<Token>) -> Result<Connection> {
        let on_trial = !self.admitted.load(Relaxed);
        let socket = self.reach(address).await?;
        let mut connection = match self.greet(socket, address, self.encryption.as_ref()).await {
            Err(error) if on_trial => return Err(self.blame_encryption(address, error).await),
            greeted => greeted?,
        };
        match &self.settings.security.sasl {
            Some(sasl) => self.sign_in(&mut connection, sasl, token).await?,
            // A SASL listener tells anyone its versions, and hangs up on the next request.
            None if on_trial => {
                let request = MetadataRequest::default().with_topics(Some(Vec::new()));
                if let Err(error) = connection.call(&request).await {
                    return Err(self.demand_for_sasl(address).await.unwrap_or(error));
                }
            }
            None => {}
        }
        self.admitted.store(true, Relaxed);
        Ok(connection)
    }

    async fn reach(&self, address: &str) -> Result<TcpStream> {
        let socket = socket::connect(address, self.settings.socket).await;
        socket.map_err(|error| Error::transient(format!("cannot reach broker {address}: {error}")))
    }

    /// Learns the broker's versions. It sends nothing secret.
    async fn greet(
        &self,
        socket: TcpStream,
        address: &str,
        encryption: Option<&Encryption>,
    ) -> Result<Connection> {
        let stream: Box<dyn Stream> = match encryption {
            Some(encryption) => encryption.shake_hands(socket, address).await?,
            None => Box::new(socket),
        };
        let framer = Framer::new(address, text(&self.settings.client_id));
        let mut connection = Connection { stream, framer, expires: None };
        let reply = connection.call(&ApiVersionsRequest::default()).await;
        let reply = reply.map_err(|error| refused_certificate(address, error))?;
        check(reply.error_code, format_args!("asking broker {address} for its versions"))?;
        let versions =
            reply.api_keys.iter().map(|api| (api.api_key, api.min_version..=api.max_version));
        connection.framer.versions = versions.collect();
        Ok(connection)
    }

    async fn sign_in(
        &self,
        connection: &mut Connection,
        sasl: &Sasl,
        token: Option<Token>,
    ) -> Result<()> {
        let (address, mechanism) = (connection.framer.address.clone(), sasl.mechanism());
        match (sasl::offer(connection, mechanism).await?, sasl) {
            (Offer::NoSasl, _) => {
                let fix = if self.encryption.is_some() { "SSL" } else { "PLAINTEXT" };
                Err(self.mismatch(&address, "has no SASL sign-in", fix))
            }
            (Offer::Others(others), _) => Err(Error::permanent(format!(
                "broker {address} does not offer {mechanism}; set sasl.mechanism to one of: {others}"
            ))),
            (Offer::Taken, Sasl::Password { username, password, .. }) => {
                sasl::with_password(connection, mechanism, username, password.expose_secret()).await
            }
            (Offer::Taken, Sasl::OAuth(client)) => {
                sasl::with_token(connection, client, &token.expect("OAuth has tokens")).await
            }
        }
    }

    /// A broker just hangs up on the wrong protocol, as one that is stopping does. Greeting it in
    /// the other protocol tells the two apart.
    async fn blame_encryption(&self, address: &str, error: Error) -> Error {
        let mismatch = async {
            if self.encryption.is_none() {
                let socket = self.reach(address).await.ok()?;
                Encryption::trusting().ok()?.shake_hands(socket, address).await.ok()?;
                return Some(self.mismatch(address, "expects TLS", "SSL or SASL_SSL"));
            }
            let socket = self.reach(address).await.ok()?;
            self.greet(socket, address, None).await.ok()?;
            Some(self.mismatch(address, "does not speak TLS", "PLAINTEXT or SASL_PLAINTEXT"))
        };
        // A final error under TLS is about a certificate, which only a TLS listener has.
        if self.encryption.is_some() && !error.is_transient() {
            return error;
        }
        timeout(self.settings.connect_timeout / 2, mismatch).await.ok().flatten().unwrap_or(error)
    }

    async fn demand_for_sasl(&self, address: &str) -> Option<Error> {
        let socket = self.reach(address).await.ok()?;
        let mut connection = self.greet(socket, address, self.encryption.as_ref()).await.ok()?;
        let Offer::Others(offered) = sasl::offer(&mut connection, "").await.ok()? else {
            return None;
        };
        let fix = if self.encryption.is_some() { "SASL_SSL" } else { "SASL_PLAINTEXT" };
        Some(self.mismatch(address, &format!("expects a SASL sign-in ({offered})"), fix))
    }

    fn mismatch(&self, address: &str, finding: &str, fix: &str) -> Error {
        let ours = self.settings.security.protocol();
        Error::permanent(format!(
            "broker {address} {finding}, but security.protocol is {ours}; \
             set it to {fix}, or use another port"
        ))
    }
}
