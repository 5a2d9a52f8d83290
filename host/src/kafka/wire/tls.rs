//! TLS on the wire plane.

use std::{net::IpAddr, pin::Pin};

use openssl::{
    error::ErrorStack,
    ssl::{Ssl, SslContext, SslMethod, SslMode, SslOptions, SslVerifyMode, SslVersion},
    x509::{X509VerifyResult, verify::X509CheckFlags},
};
use tokio::{io::BufReader, net::TcpStream};
use tokio_openssl::SslStream;
use wasmill_core::config::Tls;

use super::connection::Stream;
use crate::kafka::{Error, Result, security::Certificates};

/// Unbuffered, OpenSSL makes two system calls for each 16 KiB that it reads.
const READ_BUFFER_BYTES: usize = 64 << 10;

/// OpenSSL's `X509_V_ERR_*`.
const EXPIRED_OR_EARLY: [i32; 2] = [9, 10];
const OTHER_NAME: [i32; 2] = [62, 64];

pub struct Encryption {
    context: SslContext,
    verify_certificate: bool,
    verify_host_name: bool,
}

impl Encryption {
    pub fn new(tls: &Tls, certificates: &Certificates) -> std::result::Result<Self, ErrorStack> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        context.set_min_proto_version(Some(SslVersion::TLS1_2))?;
        context.set_options(SslOptions::NO_COMPRESSION);
        context.set_mode(SslMode::ENABLE_PARTIAL_WRITE | SslMode::ACCEPT_MOVING_WRITE_BUFFER);
        if tls.verify_certificate {
            context.set_verify(SslVerifyMode::PEER);
            if certificates.authorities.is_empty() {
                context.set_default_verify_paths()?;
            }
        }
        for authority in &certificates.authorities {
            context.cert_store_mut().add_cert(authority.clone())?;
        }
        if let Some(identity) = &certificates.identity {
            context.set_certificate(&identity.chain[0])?;
            context.set_private_key(&identity.key)?;
            for issuer in &identity.chain[1..] {
                context.add_extra_chain_cert(issuer.clone())?;
            }
        }
        let Tls { verify_certificate, verify_host_name, .. } = *tls;
        Ok(Self { context: context.build(), verify_certificate, verify_host_name })
    }

    /// Checks nothing, so it is only for learning whether a listener speaks TLS.
    pub fn trusting() -> std::result::Result<Self, ErrorStack> {
        let context = SslContext::builder(SslMethod::tls_client())?.build();
        Ok(Self { context, verify_certificate: false, verify_host_name: false })
    }

    pub async fn shake_hands(&self, socket: TcpStream, address: &str) -> Result<Box<dyn Stream>> {
        let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
        let host = host.trim_matches(['[', ']']).trim_end_matches('.');
        let socket = BufReader::with_capacity(READ_BUFFER_BYTES, socket);
        let mut stream =
            self.session(host).and_then(|session| SslStream::new(session, socket)).map_err(
                |error| Error::permanent(format!("cannot set up TLS for {address}: {error}")),
            )?;
        let Err(error) = Pin::new(&mut stream).connect().await else { return Ok(Box::new(stream)) };
        let verdict = stream.ssl().verify_result();
        if !self.verify_certificate || verdict == X509VerifyResult::OK {
            let failed = format!("the TLS handshake with broker {address} failed: {error}");
            return Err(refused_certificate(address, Error::transient(failed)));
        }
        let advice = match verdict.as_raw() {
            code if OTHER_NAME.contains(&code) => {
                format!("it is not for the host name {host}; use a name that it lists")
            }
            code if EXPIRED_OR_EARLY.contains(&code) => "renew it, or check this clock".into(),
            _ => "set ssl.ca.location to the authority that signed it".into(),
        };
        Err(Error::permanent(format!(
            "the certificate of broker {address} is not trusted ({verdict}); {advice}"
        )))
    }

    fn session(&self, host: &str) -> std::result::Result<Ssl, ErrorStack> {
        let mut session = Ssl::new(&self.context)?;
        let ip = host.parse::<IpAddr>();
        if ip.is_err() {
            session.set_hostname(host)?;
        }
        if self.verify_host_name {
            let expected = session.param_mut();
            expected.set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
            match ip {
                Ok(ip) => expected.set_ip(ip)?,
                Err(_) => expected.set_host(host)?,
            }
        }
        Ok(session)
    }
}

/// Makes a broker's alert about our certificate final. Under TLS 1.3 the alert comes after the
/// handshake, in place of the first reply, where only its text is left to tell it by.
pub fn refused_certificate(address: &str, error: Error) -> Error {
    const ALERTS: [&str; 7] = [
        "certificate required",
        "bad certificate",
        "certificate unknown",
        "certificate expired",
        "certificate revoked",
        "unsupported certificate",
        "unknown ca",
    ];
    let text = error.to_string();
    match ALERTS.iter().find(|alert| text.contains(&format!("alert {alert}"))) {
        Some(alert) => Error::permanent(format!(
            "broker {address} wants a client certificate that it trusts (TLS alert: {alert}); \
             set ssl.certificate.location and ssl.key.location, or ssl.keystore.location"
        )),
        None => error,
    }
}
