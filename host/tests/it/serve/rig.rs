//! A fleet of a test's own, and the people who use it.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::Command,
};

use super::*;

pub const ADMIN_TOKEN: &str = "the-operators-own-token";
pub const SECRET_KEY: &str = "the-key-for-all-secrets";
const TOPICS: [&str; 7] = ["state", "files", "audit", "usage", "reports", "logs", "slots"];

/// Its topics are deleted when it is dropped.
pub struct Fleet {
    pub kafka: Kafka,
    name: String,
    topics: [Topic; 7],
}

pub struct Node {
    pub process: Process,
    pub address: String,
}

/// Someone with a token, at one node.
#[derive(Clone)]
pub struct User {
    pub name: String,
    pub token: String,
    pub address: String,
}

impl Fleet {
    pub fn new() -> Self {
        let (kafka, name) = (Kafka::shared(), unique_name());
        let topics = TOPICS.map(|topic| kafka.absent_topic(&format!("_wasmill.{name}.{topic}")));
        Self { kafka, name, topics }
    }

    /// A fleet, its one node, and a tenant.
    pub fn with_tenant() -> (Self, Node, User) {
        let fleet = Self::new();
        let node = fleet.node(&[]);
        let tenant = node.add_tenant(&[]);
        (fleet, node, tenant)
    }

    pub fn topic(&self, name: &str) -> &Topic {
        &self.topics[TOPICS.iter().position(|it| *it == name).unwrap()]
    }

    pub fn command(&self, brokers: &str, flags: &[&str]) -> Command {
        let mut command = wasmill(["serve", "-b", brokers, "--fleet", &self.name]);
        command.args(["--listen", "127.0.0.1:0", "-X", "heartbeat.interval.ms=200"]).args(flags);
        command.env("WASMILL_ADMIN_TOKEN", ADMIN_TOKEN).env("WASMILL_SECRET_KEY", SECRET_KEY);
        command.env("NO_PROXY", "*");
        command
    }

    pub fn node(&self, flags: &[&str]) -> Node {
        Node::start(&mut self.command(&self.kafka.brokers, flags))
    }

    /// All that its topics hold, as text.
    pub fn dump(&self) -> String {
        let records = self.topics.iter().flat_map(Topic::read);
        records.map(|record| record.text()).collect()
    }
}

impl Node {
    pub fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        Self { address: process.address(), process }
    }

    pub fn operator(&self) -> User {
        User { name: String::new(), token: ADMIN_TOKEN.into(), address: self.address.clone() }
    }

    pub fn add_tenant(&self, flags: &[&str]) -> User {
        let name = unique_name();
        let added = self.operator().call(&[&["tenant", "add", &name], flags].concat()).succeeded();
        let token = added.stdout.strip_suffix('\n').unwrap().to_owned();
        User { name, token, address: self.address.clone() }
    }
}

/// A pipeline as a tenant writes it.
pub fn hosted(input: &Topic, output: &Topic) -> Pipeline {
    Pipeline::between(input, output).unset("kafka")
}

impl User {
    pub fn at(&self, node: &Node) -> Self {
        Self { address: node.address.clone(), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    /// A new topic within its default grants.
    pub fn topic(&self, suffix: &str, partitions: i32) -> Topic {
        let topic = Kafka::shared().absent_topic(&format!("{}.{suffix}", self.name));
        topic.create(partitions, &[]);
        topic
    }

    pub fn group(&self, pipeline: &Pipeline) -> String {
        format!("{}.{}", self.name, pipeline.name)
    }

    pub fn signed(&self, mut command: Command) -> Command {
        command.env("WASMILL_SERVER", &self.address).env("WASMILL_TOKEN", &self.token);
        command
    }

    #[track_caller]
    pub fn call(&self, args: &[&str]) -> Ended {
        Process::spawn(&mut self.signed(wasmill(args))).wait()
    }

    #[track_caller]
    pub fn deploy(&self, pipeline: &Pipeline, flags: &[&str]) -> Ended {
        Process::spawn(&mut self.signed(pipeline.command("deploy", flags))).wait()
    }

    #[track_caller]
    pub fn set_secret(&self, name: &str, value: &str) -> Ended {
        Process::feed(&mut self.signed(wasmill(["secret", "set", name])), value.as_bytes())
    }

    /// The status and the body. With an empty token, no header is sent.
    pub fn request(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        let mut stream = self.begin(method, path, &format!("Content-Length: {}", body.len()));
        stream.write_all(body.as_bytes()).unwrap();
        reply(stream)
    }

    /// Sends a request's head.
    pub fn begin(&self, method: &str, path: &str, header: &str) -> TcpStream {
        let token = match self.token.as_str() {
            "" => String::new(),
            token => format!("Authorization: Bearer {token}\r\n"),
        };
        let head = format!("{method} {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n");
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(format!("{head}{token}{header}\r\n\r\n").as_bytes()).unwrap();
        stream
    }

    /// Waits out the limit on requests.
    pub fn patiently(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        wait_for("a turn", || Some(self.request(method, path, body)).filter(|it| it.0 != 429))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let (status, body) = self.patiently("GET", &format!("/api/v1/{path}"), "");
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    #[track_caller]
    pub fn wait_for_status(&self, pipeline: &str, holds: impl Fn(&Value) -> bool) -> Value {
        wait_for("the status", || Some(self.get(&format!("pipelines/{pipeline}"))).filter(&holds))
    }

    #[track_caller]
    pub fn wait_for_state(&self, pipeline: &str, state: &str) -> Value {
        self.wait_for_status(pipeline, |status| status["state"] == state)
    }

    #[track_caller]
    pub fn usage(&self) -> Value {
        self.get("whoami")["tenant"]["usage"].take()
    }
}

pub fn reply(mut stream: TcpStream) -> (u16, String) {
    let mut reply = Vec::new();
    // A server that leaves a body unread may reset the connection after its reply.
    _ = stream.read_to_end(&mut reply);
    let reply = String::from_utf8(reply).unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.into())
}

/// One field of each element of a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}
