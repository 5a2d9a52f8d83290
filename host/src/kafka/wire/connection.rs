//! One connection to a broker, and how requests and replies are framed on it.

use std::{collections::HashMap, io, ops::RangeInclusive};

use bytes::Bytes;
use kafka_protocol::{
    messages::{RequestHeader, ResponseHeader},
    protocol::{Decodable, Encodable, HeaderVersion, StrBytes},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    time::Instant,
};

use super::calls::Call;
use crate::kafka::{Error, Result};

/// A longer reply is not from a Kafka broker, or not for this client.
const MAX_REPLY_BYTES: usize = 256 << 20;
/// Memory past this is taken only as the bytes arrive.
const TRUSTED_REPLY_BYTES: usize = 8 << 20;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub struct Connection {
    pub stream: Box<dyn Stream>,
    pub framer: Framer,
    /// No request may be sent after this: the sign-in is about to end.
    pub expires: Option<Instant>,
}

impl Connection {
    /// One request and its reply, for setting the connection up.
    pub async fn call<C: Call>(&mut self, request: &C) -> Result<C::Response> {
        let (frame, sent) = self.framer.encode(request)?;
        let address = &self.framer.address;
        self.stream.write_all(&frame).await.map_err(|error| broken(address, error))?;
        sent.decode::<C>(address, read_frame(&mut self.stream, address).await?)
    }
}

pub struct Framer {
    pub address: String,
    /// By API key. Empty until the broker has said.
    pub versions: HashMap<i16, RangeInclusive<i16>>,
    client_id: StrBytes,
    correlation_id: i32,
}

/// What it takes to read a request's reply.
#[derive(Clone, Copy)]
pub struct Sent {
    version: i16,
    correlation_id: i32,
}

impl Framer {
    pub fn new(address: &str, client_id: StrBytes) -> Self {
        Self { address: address.into(), versions: HashMap::new(), client_id, correlation_id: 0 }
    }

    pub fn encode<C: Call>(&mut self, request: &C) -> Result<(Vec<u8>, Sent)> {
        let version = self.version::<C>().ok_or_else(|| {
            let (address, name) = (&self.address, C::API);
            Error::permanent(format!(
                "broker {address} has no suitable version of {name:?}; wasmill needs Kafka 2.8 or later"
            ))
        })?;
        self.correlation_id = self.correlation_id.wrapping_add(1);
        let header = RequestHeader::default()
            .with_request_api_key(C::API as i16)
            .with_request_api_version(version)
            .with_correlation_id(self.correlation_id)
            .with_client_id(Some(self.client_id.clone()));
        let encode = || {
            let header_version = C::header_version(version);
            let length = header.compute_size(header_version)? + request.compute_size(version)?;
            let mut frame = Vec::with_capacity(size_of::<i32>() + length);
            frame.extend(i32::try_from(length)?.to_be_bytes());
            header.encode(&mut frame, header_version)?;
            request.encode(&mut frame, version)?;
            anyhow::Ok(frame)
        };
        let frame =
            encode().map_err(|e| Error::permanent(format!("cannot encode {:?}: {e}", C::API)))?;
        Ok((frame, Sent { version, correlation_id: self.correlation_id }))
    }

    fn version<C: Call>(&self) -> Option<i16> {
        if self.versions.is_empty() {
            return Some(*C::SPOKEN.start());
        }
        let offered = self.versions.get(&(C::API as i16))?;
        C::SPOKEN.rev().find(|version| offered.contains(version))
    }
}

impl Sent {
    pub fn decode<C: Call>(self, address: &str, mut frame: Bytes) -> Result<C::Response> {
        let mut decode = || {
            let header =
                ResponseHeader::decode(&mut frame, C::Response::header_version(self.version))?;
            anyhow::ensure!(
                header.correlation_id == self.correlation_id,
                "it answers another request"
            );
            C::Response::decode(&mut frame, self.version)
        };
        decode().map_err(|cause| {
            Error::permanent(format!(
                "broker {address} sent a malformed reply to {:?}: {cause}",
                C::API
            ))
        })
    }
}

pub async fn read_frame(stream: &mut (impl AsyncRead + Unpin), address: &str) -> Result<Bytes> {
    let length = stream.read_u32().await.map_err(|error| broken(address, error))? as usize;
    if length > MAX_REPLY_BYTES {
        return Err(Error::permanent(format!(
            "broker {address} announced a reply of {length} bytes, past the limit of {} MiB; check \
             that it is a Kafka listener, and that security.protocol is the listener's",
            MAX_REPLY_BYTES >> 20
        )));
    }
    let mut frame = Vec::with_capacity(length.min(TRUSTED_REPLY_BYTES));
    let mut rest = stream.take(length as u64);
    while frame.len() < length {
        if rest.read_buf(&mut frame).await.map_err(|error| broken(address, error))? == 0 {
            return Err(broken(address, io::ErrorKind::UnexpectedEof.into()));
        }
    }
    Ok(frame.into())
}

pub fn broken(address: &str, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            Error::transient(format!("broker {address} closed the connection"))
        }
        _ => Error::transient(format!("lost the connection to broker {address}: {error}")),
    }
}
