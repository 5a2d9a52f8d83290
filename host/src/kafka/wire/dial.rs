//! Opens connections that are ready for requests.

use kafka_protocol::messages::ApiVersionsRequest;
use tokio::{net::TcpStream, time::timeout};
use wasmill_core::config;

use super::{
    calls::{check, text},
    connection::{Connection, Framer},
};
use crate::kafka::{Error, Result};

/// One side's way into the cluster. The control plane is set up from the same value.
pub struct Dialer {
    pub settings: config::Connection,
}

impl Dialer {
    pub fn new(settings: config::Connection) -> Result<Self> {
        Ok(Self { settings })
    }

    pub(super) async fn dial(&self, address: &str) -> Result<Connection> {
        let limit = self.settings.connect_timeout;
        let timed_out =
            || Error::transient(format!("broker {address} did not answer within {limit:?}"));
        timeout(limit, self.connect(address)).await.map_err(|_| timed_out())?
    }

    async fn connect(&self, address: &str) -> Result<Connection> {
        let unreachable =
            |error| Error::transient(format!("cannot reach broker {address}: {error}"));
        let socket = TcpStream::connect(address).await.map_err(unreachable)?;
        socket.set_nodelay(true).map_err(unreachable)?;
        let framer = Framer::new(address, text(&self.settings.client_id));
        let mut connection = Connection { stream: Box::new(socket), framer, expires: None };

        let reply = connection.call(&ApiVersionsRequest::default()).await?;
        check(reply.error_code, format_args!("asking broker {address} for its versions"))?;
        let versions =
            reply.api_keys.iter().map(|api| (api.api_key, api.min_version..=api.max_version));
        connection.framer.versions = versions.collect();
        Ok(connection)
    }
}
