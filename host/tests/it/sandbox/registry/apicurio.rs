//! A real registry: Apicurio, through its Confluent-compatible API.

use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::{
    examples::{check_each, error},
    formats::{bytes, bytes_of, fixture, framed, records},
    manual::{blocks, shell},
};

struct Apicurio {
    url: String,
    _process: Process,
}

impl Apicurio {
    fn start() -> Self {
        let jar = repository("target/apicurio/registry.jar");
        assert!(jar.exists(), "{} is missing: `make test` fetches it", jar.display());
        let mut java = Command::new("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"]);
        java.args(["-Dquarkus.http.host=127.0.0.1", "-Dquarkus.http.port=0", "-jar"]).arg(jar);
        let mut process = Process::spawn(&mut java);
        let origin = process.wait_for("the registry to listen", |process| {
            Some(process.stdout().split_once("Listening on: ")?.1.split_once('\n')?.0.to_owned())
        });
        Self { url: format!("{origin}/apis/ccompat/v6"), _process: process }
    }

    /// Registers one of the formats' fixtures under each subject, and returns the last one's id.
    fn register(&self, format: &str, files: &[(&str, &str)]) -> u8 {
        self.register_from(fixture(&format!("{format}/schemas")).as_ref(), format, files)
    }

    fn register_from(&self, folder: &Path, format: &str, files: &[(&str, &str)]) -> u8 {
        let text = |file: &str| fs::read_to_string(folder.join(file));
        let post = async |(subject, file): &(&str, &str)| {
            let references = text(&format!("{}.references.json", &file[..1]));
            let schema = json!({
                "schemaType": format.to_uppercase(),
                "schema": text(file).unwrap(),
                "references": references.map_or(json!([]), |it| it.parse().unwrap()),
            });
            let client = reqwest::Client::builder().no_proxy().build()?;
            let request = client.post(format!("{}/subjects/{subject}/versions", self.url));
            request.json(&schema).send().await?.error_for_status()?.json::<Value>().await
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let replies: Vec<_> = files.iter().map(|it| runtime.block_on(post(it)).unwrap()).collect();
        replies[files.len() - 1]["id"].as_u64().unwrap().try_into().unwrap()
    }
}

/// What Java wrote with one schema, under the id that the registry gave it, and the JSON of each.
fn written_with(format: &str, fixture_id: u8, id: u8) -> Vec<(Value, Value)> {
    let [inputs, expected] =
        ["input", "expected"].map(|file| records(&format!("{format}/{file}.jsonl")));
    let cases: Vec<_> = (inputs.iter().map(bytes_of).zip(expected))
        .filter(|(wire, _)| wire[4] == fixture_id)
        .map(|(wire, json)| (framed(id, &wire[5..]), json!({ "value": json["value"] })))
        .collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn avro_is_read_and_written_with_references() {
    let registry = Apicurio::start();
    let files = [("point", "6.point.avsc"), ("address", "5.address.avsc"), ("a%2Fb", "4.avsc")];
    let cases = written_with("avro", 4, registry.register("avro", &files));
    let flags = ["--schema-registry", &registry.url, "--set", "subject=a/b"];
    let unknown = (bytes(&[0, 0, 0, 0, 99]), error("no schema with id 99"));
    check_each("examples/avro", &flags, cases.iter().cloned().chain([unknown]));
    check_each("examples/json-to-avro", &flags, cases.into_iter().map(|(avro, json)| (json, avro)));

    let absent = ["id 0", "latest other", "version 9 point", "version 1 other"];
    assert_answers(&mut asking(&registry.url, &[]), &absent.map(|order| (order, "unknown")));
    // Apicurio's own API, which is an easy mistake.
    let own_api = registry.url.replace("ccompat/v6", "registry/v2");
    Process::feed(&mut asking(&own_api, &[]), b"id 1\n").failed(1, &["Check its URL"]);
}

#[test]
fn protobuf_is_read_with_references() {
    let registry = Apicurio::start();
    let files = [("point", "3.point.proto"), ("address", "2.address.proto"), ("all", "1.proto")];
    let cases = written_with("protobuf", 1, registry.register("protobuf", &files));
    check_each("examples/protobuf", &["--schema-registry", &registry.url], cases);
}

#[test]
fn the_page_on_moving_from_flink_works_from_top_to_bottom() {
    let (registry, kafka) = (Apicurio::start(), Kafka::shared());
    registry.register_from(&repository("examples/avro/schemas"), "avro", &[("orders", "1.avsc")]);
    let (input, flink) = (kafka.topic(1), unique_name());
    let [masked, dead] = [(); 2].map(|()| kafka.absent_topic(&unique_name()));
    // The second order has no address, which the first module cannot bear.
    let orders = fs::read_to_string(repository("examples/avro/input.jsonl")).unwrap();
    let order = |nth| bytes_of(&orders.lines().nth(nth).unwrap().parse().unwrap());
    let ago = |minutes: i64| jiff::Timestamp::now().as_millisecond() - minutes * 60_000;
    let written = [(0, 200), (0, 90), (1, 30)];
    input.write(written.map(|(nth, minutes)| Record::new(order(nth)).at(ago(minutes))));
    input.commit(&flink, &[(0, 1)]);

    let names = [
        ("localhost:9092", &*kafka.brokers),
        ("http://localhost:8081", &registry.url),
        ("orders-mask", &unique_name()),
        ("orders.avro", &input.name),
        ("flink-orders", &flink),
        ("orders.masked", &masked.name),
        ("orders.dead", &dead.name),
        ("run pipeline.toml", "run pipeline.toml --stop latest"),
    ];
    let here = |text: &String| names.iter().fold(text.clone(), |text, it| text.replace(it.0, it.1));
    let folder = folder_of(&[("pipeline.toml", &here(&blocks("from-flink", "toml")[0]))]);
    let install = |example, name| fs::copy(module(example), folder.path().join(name)).unwrap();
    let steps = blocks("from-flink", "sh");
    let take = |step: usize| {
        shell(folder.path(), &format!("export NO_PROXY='*'\n{}", here(&steps[step]))).succeeded()
    };
    install("examples/avro", "avro.wasm");
    install("examples/orders", "mask.wasm");
    take(0).said(&["2 records in, 1 out, 1 bad"]);
    take(1).said(&["1 in, 0 out, 1 bad", "$.customer.email"]);
    install("examples/identity", "mask.wasm");
    take(2);
    let email = |text: &String| text.parse::<Value>().unwrap()["customer"]["email"].clone();
    let emails: Value = masked.texts().iter().map(email).collect();
    assert_eq!(emails, json!(["u***@example.com", null, "user4711@example.com"]));
}
