//! Every client property that is known, and what becomes of it.

use super::Side;
use crate::spelling::{fold, nearest};

const BOTH: Option<Side> = None;
const SOURCE: Option<Side> = Some(Side::Source);
const SINK: Option<Side> = Some(Side::Sink);

/// Properties that take effect: the side they belong to, then librdkafka's name and the others.
pub(in crate::config) const ACCEPTED: &[(Option<Side>, &[&str])] = &[
    (BOTH, &["bootstrap.servers", "metadata.broker.list"]),
    (BOTH, &["client.id"]),
    (BOTH, &["request.timeout.ms", "socket.timeout.ms"]),
    (BOTH, &["socket.connection.setup.timeout.ms"]),
    (BOTH, &["retry.backoff.ms"]),
    (BOTH, &["retry.backoff.max.ms"]),
    (BOTH, &["socket.send.buffer.bytes", "send.buffer.bytes"]),
    (BOTH, &["socket.receive.buffer.bytes", "receive.buffer.bytes"]),
    (BOTH, &["broker.address.family"]),
    (BOTH, &["security.protocol"]),
    (BOTH, &["ssl.ca.location", "ssl.truststore.location"]),
    (BOTH, &["ssl.ca.pem", "ssl.truststore.certificates"]),
    (BOTH, &["ssl.truststore.password"]),
    (BOTH, &["ssl.truststore.type"]),
    (BOTH, &["ssl.certificate.location"]),
    (BOTH, &["ssl.certificate.pem", "ssl.keystore.certificate.chain"]),
    (BOTH, &["ssl.key.location"]),
    (BOTH, &["ssl.key.pem", "ssl.keystore.key"]),
    (BOTH, &["ssl.key.password"]),
    (BOTH, &["ssl.keystore.location"]),
    (BOTH, &["ssl.keystore.password"]),
    (BOTH, &["ssl.keystore.type"]),
    (BOTH, &["ssl.endpoint.identification.algorithm"]),
    (BOTH, &["enable.ssl.certificate.verification"]),
    (BOTH, &["sasl.mechanism", "sasl.mechanisms"]),
    (BOTH, &["sasl.username"]),
    (BOTH, &["sasl.password"]),
    (BOTH, &["sasl.jaas.config"]),
    (BOTH, &["sasl.oauthbearer.token.endpoint.url"]),
    (BOTH, &["sasl.oauthbearer.client.id", "sasl.oauthbearer.client.credentials.client.id"]),
    (
        BOTH,
        &["sasl.oauthbearer.client.secret", "sasl.oauthbearer.client.credentials.client.secret"],
    ),
    (BOTH, &["sasl.oauthbearer.scope"]),
    (BOTH, &["sasl.oauthbearer.extensions"]),
    (BOTH, &["https.ca.location"]),
    (BOTH, &["https.ca.pem"]),
    (SOURCE, &["fetch.min.bytes"]),
    (SOURCE, &["fetch.max.bytes"]),
    (SOURCE, &["max.partition.fetch.bytes", "fetch.message.max.bytes"]),
    (SOURCE, &["fetch.wait.max.ms", "fetch.max.wait.ms"]),
    (SOURCE, &["group.id"]),
    (SOURCE, &["auto.offset.reset"]),
    (SOURCE, &["group.protocol"]),
    (SOURCE, &["group.instance.id"]),
    (SOURCE, &["group.remote.assignor"]),
    (SOURCE, &["session.timeout.ms"]),
    (SOURCE, &["heartbeat.interval.ms"]),
    (SOURCE, &["max.poll.interval.ms"]),
    (SINK, &["compression.type", "compression.codec"]),
    (SINK, &["linger.ms", "queue.buffering.max.ms"]),
    (SINK, &["batch.size"]),
    (SINK, &["message.max.bytes", "max.request.size"]),
    (SINK, &["transaction.timeout.ms"]),
];

/// Properties that may only say what is so anyway: names, values (or their class names without
/// the package), and why no other will do.
const FIXED: &[(&[&str], &[&str], &str)] = &[
    (
        &["enable.auto.commit", "auto.commit.enable", "enable.auto.offset.store"],
        &["false"],
        "offsets are committed only after delivery; commit-interval says how often",
    ),
    (
        &["acks", "request.required.acks"],
        &["all", "-1"],
        "a record counts as delivered only once every in-sync replica has it (acks=all); \
         the guarantee is chosen with delivery",
    ),
    (&["enable.idempotence"], &["true"], "a retry would repeat or reorder records"),
    (&["isolation.level"], &["read_committed"], "aborted records would be delivered"),
    (&["check.crcs"], &["true"], "every batch is checked"),
    (&["allow.auto.create.topics"], &["false"], "use --create-topics to create the outputs"),
    (
        &["partition.assignment.strategy"],
        &["cooperative-sticky", "CooperativeStickyAssignor"],
        "partitions that an instance keeps must flow on during a rebalance",
    ),
    (
        &["partitioner", "partitioner.class"],
        &["murmur2_random", "murmur2", "DefaultPartitioner"],
        "keys go where Java's client puts them, unless a module sets the partition",
    ),
    (&["client.dns.lookup"], &["use_all_dns_ips"], "every address of a broker's name is tried"),
    (&["socket.keepalive.enable", "socket.nagle.disable"], &["true"], "it is always on"),
    (&["api.version.request"], &["true"], "versions are always negotiated"),
    (&["sasl.oauthbearer.header.urlencode"], &["false"], "the id and secret are sent as they are"),
    (&["sasl.oauthbearer.method"], &["oidc"], OAUTH_ONLY),
    (&["sasl.oauthbearer.grant.type"], &["client_credentials"], OAUTH_ONLY),
    (&["sasl.oauthbearer.jwt.retriever.class"], &["ClientCredentialsJwtRetriever"], OAUTH_ONLY),
    (&["sasl.login.callback.handler.class"], &["OAuthBearerLoginCallbackHandler"], OAUTH_ONLY),
];

const OAUTH_ONLY: &str = "OAuth works only with client credentials";

pub(super) const KERBEROS: &str =
    "Kerberos (GSSAPI) is not supported; sign in by TLS certificate, PLAIN, SCRAM or OAuth";
pub(super) const MSK_IAM: &str = "MSK IAM is not supported; sign in by SCRAM or TLS certificate";

/// Properties that mean nothing here. A `*` stands for any text.
const IGNORED: &[(&[&str], &str)] = &[
    (&["*.serializer", "*.deserializer", "*.serde", "*.converter"], "modules get records as bytes"),
    (
        &["schema.registry.*", "basic.auth.*", "bearer.auth.*", "specific.*", "auto.register.*"],
        "the registry is set under [schema-registry]",
    ),
    (&["auto.commit.interval.ms"], "commit-interval says how often offsets are committed"),
    (
        &["metadata.max.age.ms", "metadata.max.idle.ms", "topic.metadata.refresh.*"],
        "discovery-interval says how often partitions are looked for",
    ),
    (
        &[
            "retries",
            "message.send.max.retries",
            "delivery.timeout.ms",
            "message.timeout.ms",
            "max.block.ms",
            "default.api.timeout.ms",
        ],
        "a request is retried until it succeeds",
    ),
    (
        &["reconnect.backoff.*", "fetch.error.backoff.ms", "sasl.login.retry.*"],
        "retry.backoff.ms and retry.backoff.max.ms set the waits",
    ),
    (
        &[
            "max.poll.records",
            "batch.num.messages",
            "buffer.memory",
            "queue.buffering.*",
            "queued.*",
            "fetch.queue.backoff.ms",
            "max.in.flight*",
        ],
        "records move in whole batches, through queues with bounds of their own",
    ),
    (&["connections.max.idle.ms"], "a connection that was closed is opened again when needed"),
    (
        &["ssl.protocol", "ssl.enabled.protocols"],
        "the newest of TLS 1.2 and 1.3 that the broker offers is used",
    ),
    (&["sasl.login.refresh.*"], "a token is renewed before it expires"),
    (
        &["metric.reporters", "metrics.*", "enable.metrics.push", "statistics.interval.ms"],
        "--listen serves the metrics",
    ),
    (
        &["ssl.*manager.algorithm", "ssl.secure.random.implementation", "application.id"],
        "it concerns only Java programs",
    ),
];

const REFUSED: &[(&[&str], &str)] = &[
    (
        &["*partition.discovery.*", "*partition-discovery.*"],
        "this is a Flink option; use discovery-interval",
    ),
    (&["scan.startup.*"], "this is a Flink option; use start"),
    (&["scan.bounded.*"], "this is a Flink option; use stop"),
    (&["sink.delivery-guarantee", "sink.semantic"], "this is a Flink option; use delivery"),
    (&["commit.offsets.on.checkpoint"], "this is a Flink option; use commit-interval"),
    (&["client.id.prefix"], "this is a Flink option; use client.id"),
    (&["properties.*"], "this is a Flink option; leave out `properties.`"),
    (
        &["transactional.id", "sink.transactional-id-prefix", "processing.guarantee"],
        "use delivery = \"exactly-once\", which makes its own transactional ids",
    ),
    (
        &["consumer.*", "producer.*"],
        "leave out the prefix, and put it in properties under [source] or [sink]",
    ),
    (&["sasl.kerberos.*"], KERBEROS),
    (&["sasl.oauthbearer.*", "enable.sasl.oauthbearer.*"], OAUTH_ONLY),
    (
        &["*.class", "*.classes", "plugin.library.paths", "ssl.engine.*", "ssl.providers"],
        "plug-ins cannot be loaded; remove it",
    ),
    (&["config.providers*"], "use \"${VAR}\" in the pipeline file's properties"),
    (&["client.rack"], "records are always fetched from the leader; remove it"),
    (&["compression.*level"], "each codec runs at its default level; remove it"),
    (
        &["ssl.cipher.suites", "ssl.curves.list", "ssl.sigalgs.list", "ssl.crl.location"],
        "this TLS setting is not supported; remove it",
    ),
    (&["debug", "log_level"], "use --log-level debug"),
];

pub(super) enum Treatment {
    Accepted { name: &'static str, side: Option<Side> },
    Fixed { values: &'static [&'static str], reason: &'static str },
    Ignored(&'static str),
    Refused(&'static str),
    Unknown { nearest: Option<&'static str> },
}

/// `key` is in lower case.
pub(super) fn treatment(key: &str) -> Treatment {
    let matches = |pattern: &&str| match *pattern.split('*').collect::<Vec<_>>() {
        [start, end] => key.starts_with(start) && key.ends_with(end),
        [_, middle, _] => key.contains(middle),
        _ => key == *pattern,
    };
    let reason = |table: &[(&[&str], &'static str)]| {
        table.iter().find(|(patterns, _)| patterns.iter().any(matches)).map(|(_, reason)| *reason)
    };
    let accepted = ACCEPTED.iter().flat_map(|(_, names)| names.iter().copied());
    let near = || nearest(key, accepted.chain(FIXED.iter().flat_map(|row| row.0.iter().copied())));
    if let Some((side, names)) = ACCEPTED.iter().find(|(_, names)| names.contains(&key)) {
        Treatment::Accepted { name: names[0], side: *side }
    } else if let Some((_, values, reason)) = FIXED.iter().find(|row| row.0.contains(&key)) {
        Treatment::Fixed { values, reason }
    } else if let Some(reason) = reason(IGNORED) {
        Treatment::Ignored(reason)
    } else {
        match (reason(REFUSED), near()) {
            (Some(_), Some(near)) if strsim::damerau_levenshtein(key, near) <= 2 => {
                Treatment::Unknown { nearest: Some(near) }
            }
            (Some(reason), _) => Treatment::Refused(reason),
            (None, nearest) => Treatment::Unknown { nearest },
        }
    }
}

pub(super) fn is_among(value: &str, values: &[&str]) -> bool {
    let class = value.rsplit('.').next().unwrap_or(value);
    !value.contains(',') && values.iter().any(|known| fold(known) == fold(class))
}
