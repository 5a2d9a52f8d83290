//! Brokers, time-outs, sockets and the security protocol.

use std::{net::Ipv6Addr, time::Duration};

use super::Properties;
use crate::config::{
    AddressFamily, Connection, Security, SocketOptions,
    error::{ConfigError, Result},
    given::Given,
};

impl Properties {
    pub fn connection(&self, notes: &mut Vec<String>) -> Result<Connection> {
        let brokers = self.get("bootstrap.servers").ok_or_else(|| {
            ConfigError::new("no brokers: give -b HOST:PORT, or brokers under [kafka]")
        })?;
        let security = self.security(notes)?;
        let addresses = brokers.items().map(|broker| address(&broker, security.protocol()));
        let addresses = addresses.collect::<Result<Vec<_>>>()?;
        if addresses.is_empty() {
            return Err(brokers.error("names no broker; write HOST:PORT"));
        }
        let millis = |name, range, default| {
            Result::Ok(self.millis(name, range)?.unwrap_or(Duration::from_millis(default)))
        };
        let retry_backoff = millis("retry.backoff.ms", 1..=300_000, 100)?;
        let retry_backoff_max = millis("retry.backoff.max.ms", 1..=300_000, 1000)?;
        Ok(Connection {
            brokers: addresses,
            client_id: self.filled("client.id").map_or(Ok("wasmill".into()), Given::name)?,
            request_timeout: millis("request.timeout.ms", 10..=300_000, 30_000)?,
            connect_timeout: millis("socket.connection.setup.timeout.ms", 1000..=300_000, 10_000)?,
            retry_backoff,
            retry_backoff_max: retry_backoff_max.max(retry_backoff),
            socket: self.socket()?,
            security,
        })
    }

    fn socket(&self) -> Result<SocketOptions> {
        // librdkafka leaves the size to the system with 0, and Java with -1.
        let size = |name| {
            let size = self.number(name, -1..=100_000_000)?;
            Result::Ok(size.filter(|size| *size > 0).map(i32::unsigned_abs))
        };
        let families =
            [("any", AddressFamily::Any), ("v4", AddressFamily::V4), ("v6", AddressFamily::V6)];
        let family = self.get("broker.address.family").map(|given| given.word(&families));
        Ok(SocketOptions {
            send_buffer_bytes: size("socket.send.buffer.bytes")?,
            receive_buffer_bytes: size("socket.receive.buffer.bytes")?,
            family: family.transpose()?.unwrap_or_default(),
        })
    }

    fn security(&self, notes: &mut Vec<String>) -> Result<Security> {
        let protocol = self.get("security.protocol");
        let (encrypted, signed_in) = protocol.map_or(Ok((false, false)), |protocol| {
            protocol.word(&[
                ("PLAINTEXT", (false, false)),
                ("SSL", (true, false)),
                ("SASL_PLAINTEXT", (false, true)),
                ("SASL_SSL", (true, true)),
            ])
        })?;
        for (used, mark, fix) in [
            (signed_in, "sasl.", "SASL_SSL or SASL_PLAINTEXT"),
            (encrypted, "ssl.", "SSL or SASL_SSL"),
        ] {
            let unused = self.0.keys().copied().filter(|name| !used && name.contains(mark));
            // Unless plaintext was asked for, whoever set these expects them to protect something.
            if protocol.is_none()
                && let Some(given) = unused.clone().find_map(|name| self.filled(name))
            {
                return Err(given.error(format_args!("needs security.protocol set to {fix}")));
            }
            self.note_ignored(unused, &format!("security.protocol is not {fix}"), notes);
        }
        Ok(Security {
            tls: encrypted.then(|| self.tls(notes)).transpose()?,
            sasl: protocol
                .filter(|_| signed_in)
                .map(|given| self.sasl(given, notes))
                .transpose()?,
        })
    }
}

/// `host:port`, from a broker that may lack the port or begin with its protocol.
fn address(broker: &Given, protocol: &str) -> Result<String> {
    let mut text = broker.text.as_str();
    if let Some((scheme, rest)) = text.split_once("://") {
        if !scheme.eq_ignore_ascii_case(protocol) {
            return Err(broker.error(format_args!(
                "{} does not agree with security.protocol, which is {protocol}; \
                 write HOST:PORT and set that property",
                broker.shown()
            )));
        }
        text = rest.trim_end_matches('/');
    }
    let (host, port) = match text.rsplit_once(':') {
        Some(parts) if !text.ends_with(']') => parts,
        _ => (text, "9092"),
    };
    let legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    let sound = match host.strip_circumfix('[', ']') {
        Some(inside) => inside.parse::<Ipv6Addr>().is_ok(),
        None => host.chars().all(legal) && !host.chars().all(|c| c.is_ascii_digit()),
    };
    match port.parse::<u16>() {
        Ok(port @ 1..) if sound => Ok(format!("{host}:{port}")),
        _ => Err(broker.is_not("a broker's HOST:PORT, such as localhost:9092 or [::1]:9092")),
    }
}
