//! Pipelined requests to one broker, over a connection that is opened whenever one is needed.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Dialer,
    calls::Call,
    connection::{Connection, Framer, Sent, broken, read_frame},
};
use crate::kafka::{Error, Result};

/// The most that a broker's throttle time is believed.
const MAX_THROTTLE: Duration = Duration::from_secs(60);

/// Dropping the last clone closes the connection, and fails what is unanswered.
#[derive(Clone)]
pub struct Link {
    shared: Arc<Shared>,
    requests: mpsc::UnboundedSender<Request>,
    _task: Arc<AbortOnDropHandle<()>>,
}

struct Shared {
    address: String,
    dialer: Arc<Dialer>,
    throttled_until: Mutex<Instant>,
    /// Why the last connection ended.
    failure: Mutex<Option<Error>>,
}

type Encode = Box<dyn FnOnce(&mut Framer) -> Result<(Vec<u8>, Sent)> + Send>;

struct Request {
    encode: Encode,
    waiter: Waiter,
}

struct Waiter {
    patience: Duration,
    reply: oneshot::Sender<(Bytes, Sent)>,
}

impl Link {
    pub fn new(dialer: Arc<Dialer>, address: String) -> Self {
        let throttled_until = Mutex::new(Instant::now());
        let shared =
            Arc::new(Shared { address, dialer, throttled_until, failure: Mutex::default() });
        let (requests, queue) = mpsc::unbounded_channel();
        let task = AbortOnDropHandle::new(tokio::spawn(shared.clone().serve(queue)));
        Self { shared, requests, _task: Arc::new(task) }
    }

    pub fn address(&self) -> &str {
        &self.shared.address
    }

    /// Requests go out in the order of these calls. `wait` is how long the broker may hold this one.
    pub fn call<C: Call>(
        &self,
        request: C,
        wait: Duration,
    ) -> impl Future<Output = Result<C::Response>> + Send + use<C> {
        let shared = self.shared.clone();
        let (reply, replied) = oneshot::channel();
        let waiter = Waiter { patience: shared.dialer.settings.request_timeout + wait, reply };
        let encode = Box::new(move |framer: &mut Framer| framer.encode(&request));
        let _ = self.requests.send(Request { encode, waiter });
        async move {
            let (frame, sent) = replied.await.map_err(|_| shared.failure())?;
            let reply = sent.decode::<C>(&shared.address, frame)?;
            if let Ok(millis @ 1..) = u64::try_from(C::throttle_millis(&reply)) {
                let until = Instant::now() + Duration::from_millis(millis).min(MAX_THROTTLE);
                *shared.throttled_until.lock().unwrap() = until;
            }
            Ok(reply)
        }
    }
}

impl Shared {
    fn failure(&self) -> Error {
        let failure = self.failure.lock().unwrap().clone();
        failure.unwrap_or_else(|| Error::transient(format!("gave up on broker {}", self.address)))
    }

    async fn serve(self: Arc<Self>, mut queue: mpsc::UnboundedReceiver<Request>) {
        let mut next = queue.recv().await;
        while next.is_some() {
            // These outlive the connection, so that their callers find the cause when they fail.
            let (sent, mut unanswered) = mpsc::unbounded_channel();
            let mut awaited = None;
            let served = async {
                let Connection { stream, framer, expires } =
                    self.dialer.dial(&self.address).await?;
                let (reader, writer) = tokio::io::split(stream);
                tokio::try_join!(
                    self.write(writer, framer, expires, (&mut next, &mut queue), sent),
                    self.read(reader, &mut awaited, &mut unanswered),
                )
            };
            if let Err(error) = served.await {
                tracing::debug!("{error}");
                *self.failure.lock().unwrap() = Some(error);
                // Nothing that was queued behind a failed request may overtake its retry.
                next = None;
                while queue.try_recv().is_ok() {}
            }
            drop((awaited, unanswered));
            if next.is_none() {
                next = queue.recv().await;
            }
        }
    }

    /// Returns when the sign-in is about to end, leaving the request in hand in `next`.
    async fn write(
        &self,
        mut stream: impl AsyncWriteExt + Unpin,
        mut framer: Framer,
        expires: Option<Instant>,
        (next, queue): (&mut Option<Request>, &mut mpsc::UnboundedReceiver<Request>),
        sent: mpsc::UnboundedSender<(Waiter, Sent)>,
    ) -> Result<()> {
        loop {
            let throttled_until = *self.throttled_until.lock().unwrap();
            if throttled_until > Instant::now() {
                sleep_until(throttled_until).await;
            }
            let Some(Request { encode, waiter }) =
                next.take_if(|_| expires.is_none_or(|expires| Instant::now() < expires))
            else {
                return Ok(());
            };
            let (frame, request) = encode(&mut framer)?;
            let _ = sent.send((waiter, request));
            stream.write_all(&frame).await.map_err(|error| broken(&self.address, error))?;
            drop(frame);
            *next = queue.recv().await;
        }
    }

    /// Returns when the writer has returned and everything is answered.
    async fn read(
        &self,
        stream: impl tokio::io::AsyncRead + Unpin,
        awaited: &mut Option<(Waiter, Sent)>,
        unanswered: &mut mpsc::UnboundedReceiver<(Waiter, Sent)>,
    ) -> Result<()> {
        let (address, mut stream) = (&self.address, BufReader::new(stream));
        loop {
            *awaited = tokio::select! {
                biased;
                request = unanswered.recv() => request,
                // Notices that an idle connection was closed, before a request is lost to it.
                idle = stream.fill_buf() => {
                    return Err(broken(address, idle.err().unwrap_or(std::io::ErrorKind::UnexpectedEof.into())));
                }
            };
            let Some((Waiter { patience, .. }, _)) = *awaited else { return Ok(()) };
            let late =
                |_| Error::transient(format!("broker {address} did not reply within {patience:?}"));
            let frame =
                timeout(patience, read_frame(&mut stream, address)).await.map_err(late)??;
            if let Some((waiter, sent)) = awaited.take() {
                let _ = waiter.reply.send((frame, sent));
            }
        }
    }
}
