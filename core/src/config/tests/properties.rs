//! Client properties.

use std::time::Duration;

use super::*;

#[test]
fn tuning_in_either_spelling() {
    let shared = "client.id=c\nfetch.min.bytes=2\nfetch.max.bytes=3\nbatch.size=4\n\
                  retry.backoff.ms=2000\nsocket.connection.setup.timeout.ms=3000\n";
    let java = "fetch.max.wait.ms = 5\r\nmax.partition.fetch.bytes: 6\r\nCompression.Type=ZSTD \r\n\
                linger.ms 7\n! note\nmax.request.size=8000\nrequest.timeout.ms=900\nsend.buffer.bytes=10";
    let native = "fetch.wait.max.ms=5\nfetch.message.max.bytes=6\ncompression.codec=zstd\n\
                  queue.buffering.max.ms=7\nmessage.max.bytes=8000\nsocket.timeout.ms=900\n\
                  socket.send.buffer.bytes=10";
    let millis = Duration::from_millis;
    for spelled in [java, native] {
        let Pipeline { source, sink, notes, .. } =
            Setup::properties(format!("\u{feff}{shared}{spelled}")).load();
        let fetch =
            FetchTuning { min_bytes: 2, max_bytes: 3, partition_max_bytes: 6, max_wait: millis(5) };
        assert_eq!((source.tuning, notes), (fetch, vec![]));
        let ProduceTuning { codec, linger, batch_bytes, message_max_bytes, .. } = sink.tuning;
        assert_eq!(
            (codec, linger, batch_bytes, message_max_bytes),
            (Codec::Zstd, millis(7), 4, Some(8000))
        );
        for it in [source.connection, sink.connection] {
            assert_eq!((&*it.client_id, it.socket.send_buffer_bytes), ("c", Some(10)));
            let waits =
                [it.request_timeout, it.connect_timeout, it.retry_backoff, it.retry_backoff_max];
            assert_eq!(waits, [900, 3000, 2000, 2000].map(millis));
        }
    }
}

#[test]
fn the_nearer_place_wins() {
    let file = "[kafka]\nproperties-file = 'p'\nproperties = { client.id = 'kafka', linger.ms = 2 }\n\
                [sink.properties]\n'client.id' = 'sink'";
    let setup = Setup::complete(file).file("p", "client.id=p\nlinger.ms=1\nbatch.size=1");
    let seen = |Pipeline { source, sink, .. }| {
        let (reader, writer) = (source.connection.client_id, sink.connection.client_id);
        format!("{reader} {writer} {:?} {}", sink.tuning.linger, sink.tuning.batch_bytes)
    };
    assert_eq!(seen(setup.load()), "kafka sink 2ms 1");
    let other = setup.folder.path().join("other").display().to_string();
    let setup =
        setup.file("other", "linger.ms=3").flags(|flags| flags.properties_file = Some(other));
    assert_eq!(seen(setup.load()), "kafka sink 3ms 1000000");
    let setup =
        setup.flags(|flags| flags.properties = list(["client.id=x", "queue.buffering.max.ms=4"]));
    assert_eq!(seen(setup.load()), "x x 4ms 1000000");
}

#[test]
fn brokers() {
    let with = |brokers: &str| Setup::complete("").flags(|flags| flags.brokers = list([brokers]));
    let brokers = with("a:1 , PLAINTEXT://b:2,[::1]:3,[::1],").load().sink.connection.brokers;
    assert_eq!(brokers, ["a:1", "b:2", "[::1]:3", "[::1]:9092"]);
    for wrong in ["a:0", "a:port", ":1", "9092", "::1", "a:1;b:2", "me:hunter2@a:1", ","] {
        with(wrong).is_refused(&["--brokers", "HOST:PORT"]);
    }
    with("SASL_SSL://a:1").is_refused(&["security.protocol"]);
    let listed = Setup::properties("bootstrap.servers=c:3").flags(|flags| flags.brokers.clear());
    assert_eq!(listed.load().source.connection.brokers, ["c:3"]);
}

#[test]
fn what_means_nothing_is_noted_once_and_what_is_so_anyway_is_not() {
    let file = b"# caf\xe9\nkey.serializer=S\nacks=all\nenable.auto.commit=False\ngroup.id=other\n\
        basic.auth.user.info=me:hunter2\nauto.offset.reset=latest\nclient.dns.lookup=use_all_dns_ips\n\
        partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor";
    let Pipeline { source, notes, .. } = Setup::properties(file).load();
    assert_eq!((source.group, source.if_no_offset), (some("p"), IfNoOffset::Latest));
    let noted = notes.iter().map(|note| note.split("client.properties:").nth(1).unwrap());
    let noted = Vec::from_iter(noted.map(|note| note.split(" is ignored: ").next().unwrap()));
    assert_eq!(noted, ["2: key.serializer", "5: group.id", "6: basic.auth.user.info"]);
}

#[test]
fn the_member_gets_its_own_properties() {
    let source = Setup::properties("session.timeout.ms=45000\ngroup.instance.id=i").load().source;
    let given = Vec::from_iter(source.member_properties.iter().map(|(k, v)| format!("{k}={v}")));
    assert_eq!(given, ["group.instance.id=i", "session.timeout.ms=45000"]);
    let unnamed = Setup::complete("").flags(|flags| flags.properties = list(["group.id=g"]));
    assert_eq!(unnamed.load().source.group, some("g"));
    unnamed.flags(|flags| flags.name = some("n")).is_refused(&["-X group.id", "--group"]);
}

#[test]
fn refusals_name_what_to_use() {
    for (file, facts) in [
        (
            "enable.auto.commit=true",
            &["client.properties:1: enable.auto.commit", "commit-interval"][..],
        ),
        ("\nacks=1", &[":2: acks", "acks=all"]),
        ("isolation.level=read_uncommitted", &["read_committed"]),
        ("allow.auto.create.topics=true", &["--create-topics"]),
        ("transactional.id=t", &["exactly-once"]),
        ("partition.discovery.interval.ms=1", &["Flink", "discovery-interval"]),
        ("scan.startup.mode=earliest-offset", &["use start"]),
        ("partition.assignment.strategy=range", &["cooperative-sticky"]),
        ("plugin.library.paths=x", &["plug-ins"]),
        ("sasl.kerberos.service.name=kafka", &["Kerberos"]),
        ("linger.mss=1", &["`linger.ms`"]),
        ("sasl.oauthbearer.scopes=a", &["`sasl.oauthbearer.scope`"]),
        ("no.such.thing=1", &["unknown property"]),
        ("compression.type=brotli", &["none, gzip, snappy, lz4 or zstd"]),
        ("fetch.min.bytes=1KB", &["whole number"]),
        ("linger.ms=1 sasl.password=hunter2", &["whole number"]),
        ("sasl.password=\nhunter2", &[":2:", "name=value"]),
        ("client.id=C:\\users", &["backslash"]),
        ("group.protocol=consumer\nsession.timeout.ms=9000", &["the broker sets it"]),
        ("group.remote.assignor=uniform", &["group.protocol=consumer"]),
        ("session.timeout.ms=9000\nmax.poll.interval.ms=10", &["at least session.timeout.ms"]),
    ] {
        Setup::properties(file).is_refused(facts);
    }
    Setup::properties(b"sasl.password=\xe9").is_refused(&["UTF-8"]);
    Setup::complete("sink.properties.fetch.min.bytes = 1").is_refused(&["under [source]"]);
    Setup::complete("sink.properties.bootstrap.servers = 'b'").is_refused(&["one cluster"]);
    for flag in [SECRET, "sasl.password hunter2=", "=hunter2"] {
        Setup::complete("")
            .flags(|flags| flags.properties = list([flag]))
            .is_refused(&["key=value"]);
    }
}
