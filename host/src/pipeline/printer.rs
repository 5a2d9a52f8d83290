//! Writes to stdout on a thread of its own, since a slow reader blocks the writer.

use std::{
    io::{self, Write},
    sync::mpsc,
};

use tokio::sync::oneshot;

type Job = (Vec<u8>, oneshot::Sender<io::Result<()>>);

#[derive(Default)]
pub struct Printer {
    jobs: Option<mpsc::Sender<Job>>,
}

impl Printer {
    /// Texts are written in the order of these calls, and none after one has failed.
    pub fn print(&mut self, text: Vec<u8>) -> impl Future<Output = io::Result<()>> + use<> {
        let (done, written) = oneshot::channel();
        let _ = self.jobs.get_or_insert_with(start).send((text, done));
        async { written.await.unwrap_or_else(|_| Err(io::ErrorKind::BrokenPipe.into())) }
    }
}

fn start() -> mpsc::Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || {
        let mut stdout = io::stdout();
        for (text, done) in jobs {
            let result = stdout.write_all(&text).and_then(|()| stdout.flush());
            let failed = result.is_err();
            let _ = done.send(result);
            if failed {
                return;
            }
        }
    });
    sender
}
