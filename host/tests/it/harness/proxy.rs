//! A loopback proxy that understands Kafka's framing, to watch, hold or cut a client's requests.
//!
//! It puts its own ports in place of the brokers' in every reply, so it can stand in front of any
//! plaintext cluster, the shared one too, for one client alone.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

use bytes::Bytes;
pub use kafka_protocol::messages::ApiKey;
use kafka_protocol::protocol::decode_request_header_from_buffer;

use super::{
    Kafka,
    wire::{read_frame, write_frame},
};

/// How much of a request's body is kept, and how much of a data reply's tail can name brokers.
const EDGE_BYTES: usize = 512;

#[derive(Clone, Debug)]
pub struct Request {
    pub api: ApiKey,
    pub version: i16,
    /// The first bytes after the header.
    pub body: Vec<u8>,
    /// Known once the broker has replied.
    pub reply_bytes: usize,
}

#[derive(Clone, Copy)]
pub enum Action {
    Forward,
    /// Keeps the request back, and asks the rule again shortly.
    Hold,
    Delay(Duration),
    /// Closes the connection; the broker never sees the request.
    Cut,
    /// Closes the connection once the broker has replied; the client never sees the reply.
    CutReply,
    EditReply(fn(&mut [u8])),
}

type Rule = Box<dyn FnMut(&Request) -> Action + Send>;

pub struct Proxy {
    /// What a client bootstraps from.
    pub brokers: String,
    shared: Arc<Shared>,
}

struct Shared {
    /// Each broker's host and port, and the port that stands in for it.
    routes: Vec<(String, u16, u16)>,
    rule: Mutex<Rule>,
    answered: Mutex<Vec<Request>>,
    closed: AtomicBool,
}

impl Proxy {
    pub fn before(kafka: &Kafka) -> Self {
        let mut listeners = Vec::new();
        let mut routes = Vec::new();
        for broker in kafka.metadata(None).brokers() {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let port = listener.local_addr().unwrap().port();
            routes.push((broker.host().to_owned(), broker.port() as u16, port));
            listeners.push(listener);
        }
        let brokers: Vec<_> = routes.iter().map(|route| format!("127.0.0.1:{}", route.2)).collect();
        let rule = Mutex::new(Box::new(|_: &Request| Action::Forward) as Rule);
        let shared =
            Arc::new(Shared { routes, rule, answered: Mutex::default(), closed: false.into() });
        for (route, listener) in listeners.into_iter().enumerate() {
            let shared = shared.clone();
            thread::spawn(move || {
                let clients = listener.incoming().take_while(|_| !shared.closed.load(SeqCst));
                for client in clients.flatten() {
                    let shared = shared.clone();
                    thread::spawn(move || shared.connect(&client, route));
                }
            });
        }
        Self { brokers: brokers.join(","), shared }
    }

    /// Decides what happens to every request from now on.
    pub fn rule(&self, rule: impl FnMut(&Request) -> Action + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    /// Does this to every request of one kind. The flag is raised by the first.
    pub fn on(&self, api: ApiKey, action: Action) -> impl Fn() -> bool + use<> {
        self.when(action, move |seen| seen == api)
    }

    /// Like [`Self::on`], from the first Produce on. An earlier transaction holds no outputs.
    pub fn once_producing(&self, api: ApiKey, action: Action) -> impl Fn() -> bool + use<> {
        let mut has_produced = false;
        self.when(action, move |seen| {
            has_produced |= seen == ApiKey::Produce;
            has_produced && seen == api
        })
    }

    fn when<F>(&self, action: Action, mut applies: F) -> impl Fn() -> bool + use<F>
    where
        F: FnMut(ApiKey) -> bool + Send + 'static,
    {
        let hit = Arc::new(AtomicBool::new(false));
        let raise = hit.clone();
        self.rule(move |request| {
            if !applies(request.api) {
                return Action::Forward;
            }
            raise.store(true, SeqCst);
            action
        });
        move || hit.load(SeqCst)
    }

    pub fn forward_all(&self) {
        self.rule(|_| Action::Forward);
    }

    /// The requests of one kind that a broker has replied to.
    pub fn answered(&self, api: ApiKey) -> Vec<Request> {
        self.shared.answered.lock().unwrap().iter().filter(|it| it.api == api).cloned().collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.rule(|_| Action::Cut);
        self.shared.closed.store(true, SeqCst);
        for &(_, _, port) in &self.shared.routes {
            // Wakes the thread that accepts.
            _ = TcpStream::connect(("127.0.0.1", port));
        }
    }
}

impl Shared {
    fn connect(&self, client: &TcpStream, route: usize) -> io::Result<()> {
        let (host, port, _) = &self.routes[route];
        let broker = &TcpStream::connect((host.as_str(), *port))?;
        client.set_nodelay(true)?;
        broker.set_nodelay(true)?;
        let close = |_: io::Result<()>| {
            _ = client.shutdown(Shutdown::Both);
            _ = broker.shutdown(Shutdown::Both);
        };
        let (sent, awaited) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || close(self.pass_replies(broker, client, &awaited)));
            close(self.pass_requests(client, broker, &sent));
        });
        Ok(())
    }

    fn pass_requests(
        &self,
        client: &TcpStream,
        broker: &TcpStream,
        sent: &mpsc::Sender<(Request, Action)>,
    ) -> io::Result<()> {
        loop {
            let frame = Bytes::from(read_frame(client)?);
            let mut body = frame.clone();
            let header = decode_request_header_from_buffer(&mut body).map_err(io::Error::other)?;
            let request = Request {
                api: ApiKey::try_from(header.request_api_key).unwrap(),
                version: header.request_api_version,
                body: body[..body.len().min(EDGE_BYTES)].to_vec(),
                reply_bytes: 0,
            };
            let action = loop {
                let action = self.rule.lock().unwrap()(&request);
                match action {
                    Action::Hold => thread::sleep(Duration::from_millis(10)),
                    action => break action,
                }
            };
            match action {
                Action::Cut => return Ok(()),
                Action::Delay(time) => thread::sleep(time),
                _ => {}
            }
            sent.send((request, action)).map_err(|_| io::ErrorKind::BrokenPipe)?;
            write_frame(broker, &frame)?;
        }
    }

    fn pass_replies(
        &self,
        broker: &TcpStream,
        client: &TcpStream,
        awaited: &mpsc::Receiver<(Request, Action)>,
    ) -> io::Result<()> {
        loop {
            let mut reply = read_frame(broker)?;
            let (request, action) = awaited.recv().map_err(io::Error::other)?;
            self.put_own_ports(request.api, &mut reply);
            self.answered.lock().unwrap().push(Request { reply_bytes: reply.len(), ..request });
            match action {
                Action::CutReply => return Ok(()),
                Action::EditReply(edit) => edit(&mut reply),
                _ => {}
            }
            write_frame(client, &reply)?;
        }
    }

    /// Wherever the protocol names a broker, its port follows its host as four bytes.
    fn put_own_ports(&self, api: ApiKey, reply: &mut [u8]) {
        let from = match api {
            ApiKey::Fetch | ApiKey::Produce => reply.len().saturating_sub(EDGE_BYTES),
            _ => 0,
        };
        let reply = &mut reply[from..];
        for (host, theirs, ours) in &self.routes {
            let address = [host.as_bytes(), &u32::from(*theirs).to_be_bytes()].concat();
            while let Some(at) = reply.windows(address.len()).position(|it| it == address) {
                reply[at + host.len()..][..4].copy_from_slice(&u32::from(*ours).to_be_bytes());
            }
        }
    }
}
