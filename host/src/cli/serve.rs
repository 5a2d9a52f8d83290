//! `wasmill serve`: one node of a fleet that hosts tenants' pipelines.

use std::{net::SocketAddr, num::NonZeroUsize, path::PathBuf, time::Duration};

use anyhow::anyhow;
use secrecy::SecretString;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use wasmill_core::config::{Environment, Flags, Host};

use super::{
    exit::{Exit, Outcome},
    listen,
};
use crate::server::{
    self, Node, Options,
    api::{self, Listener, Tls},
};

const SHORT_KEY_BYTES: usize = 16;

#[derive(clap::Args)]
#[command(after_help = "Environment:\n  \
    WASMILL_ADMIN_TOKEN  The operator's token; required\n  \
    WASMILL_SECRET_KEY   Encrypts tenants' secrets; the same on every node")]
pub struct Args {
    /// Brokers to reach the cluster through, separated by commas
    #[arg(short, long, value_name = "HOST:PORT")]
    brokers: Vec<String>,
    /// A file of client properties, in Java's or librdkafka's spelling
    #[arg(short = 'F', long, value_name = "FILE")]
    properties_file: Option<String>,
    /// A client property, for the server and every pipeline (repeatable)
    #[arg(short = 'X', long = "property", value_name = "KEY=VALUE")]
    properties: Vec<String>,
    /// Where the API and the web page are served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8640", value_parser = listen::address)]
    listen: SocketAddr,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Nodes with the same name on the same cluster share one store and its pipelines
    #[arg(long, value_name = "NAME", default_value = "main")]
    fleet: String,
    /// The schema registry; a tenant sees only the subjects of its topics
    #[arg(long, value_name = "URL", env = "WASMILL_SCHEMA_REGISTRY", hide_env_values = true)]
    schema_registry: Option<String>,
    /// How long a pipeline that stops may take to deliver and commit what is in flight
    #[arg(long, value_name = "DURATION", default_value = "25s", value_parser = humantime::parse_duration)]
    shutdown_timeout: Duration,
    /// How often paused pipelines' commits are renewed; keep it below the brokers' offsets.retention.minutes
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = interval)]
    renew_interval: Duration,
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    (interval >= Duration::from_secs(1)).then_some(interval).ok_or("give at least 1s".into())
}

impl From<server::Error> for Exit {
    fn from(error: server::Error) -> Self {
        if error.status.is_client_error() { Self::usage(error) } else { Self::failed(error) }
    }
}

pub async fn run(args: Args) -> Outcome {
    let admin_token = key("WASMILL_ADMIN_TOKEN").ok_or_else(|| {
        Exit::usage(anyhow!(
            "set WASMILL_ADMIN_TOKEN to the operator's token, such as the output of `openssl rand -hex 32`"
        ))
    })?;
    let Args { brokers, properties_file, properties, schema_registry, .. } = args;
    let flags = Flags { brokers, properties_file, properties, schema_registry, ..Flags::default() };
    let host = Host::load(&flags, &Environment::of_this_process()).map_err(Exit::usage)?;
    host.notes.iter().for_each(|note| tracing::info!("{note}"));
    let tls =
        args.tls_cert.zip(args.tls_key).map(|(certificates, key)| Tls::load(&certificates, &key));
    if tls.is_none() && !args.listen.ip().is_loopback() {
        tracing::warn!(
            "tokens and secrets will cross the network in the clear; give --tls-cert and --tls-key"
        );
    }
    let listener = Listener::bind(args.listen, tls.transpose().map_err(Exit::usage)?).await;
    let listener = listener.map_err(|error| listen::cannot(args.listen, &error))?;
    let options = Options {
        host,
        fleet: args.fleet,
        admin_token,
        secret_key: key("WASMILL_SECRET_KEY"),
        shutdown_timeout: args.shutdown_timeout,
        keep_interval: args.renew_interval,
    };

    // Pipelines have threads of their own, so that no number of requests can hold them up.
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).div_ceil(2);
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(threads).thread_name("pipelines").enable_all().build();
    let runtime = Box::leak(Box::new(runtime.map_err(Exit::failed)?));
    let node = runtime.spawn(Node::connect(options)).await.map_err(Exit::failed)??;

    let watch = |kind| signal(kind).map_err(Exit::failed);
    let (mut terminate, mut interrupt) =
        (watch(SignalKind::terminate())?, watch(SignalKind::interrupt())?);
    let stop = CancellationToken::new();
    let mut running = runtime.spawn(node.clone().run(stop.clone()));
    let mut serving = std::pin::pin!(async {
        node.opened().await;
        tracing::info!("node {} is listening on {}", node.name(), listener.url);
        listener.serve(api::router(node.clone())).await
    });
    loop {
        let kind = tokio::select! {
            ended = &mut running => return ended.map_err(Exit::failed)?.map_err(Exit::Failed),
            never = &mut serving => match never {},
            _ = terminate.recv() => SignalKind::terminate(),
            _ = interrupt.recv() => SignalKind::interrupt(),
        };
        if stop.is_cancelled() {
            return Err(Exit::Interrupted { signal: kind.as_raw_value() as u8 });
        }
        tracing::info!("stopping: delivering and committing what is in flight");
        stop.cancel();
    }
}

fn key(variable: &str) -> Option<SecretString> {
    let value = std::env::var(variable).ok().filter(|value| !value.trim().is_empty())?;
    if value.trim().len() < SHORT_KEY_BYTES {
        tracing::warn!(
            "{variable} is short enough to guess; use the output of `openssl rand -hex 32`"
        );
    }
    Some(value.trim().into())
}
