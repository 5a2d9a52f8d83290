//! A bounded run's progress bar, and every run's closing summary.

use std::{
    convert::Infallible,
    fmt::Write,
    io::{IsTerminal, stdout},
    time::{Duration, Instant},
};

use indicatif::{HumanCount, ProgressBar, ProgressState, ProgressStyle};

use super::logging::BARS;
use crate::pipeline::{Context, Ending, Metrics, Result};

/// A short run shows no bar.
const FIRST_DRAW: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(200);
const TEMPLATE: &str = "{wide_bar} {percent:>3}%  {human_pos}/{human_len}  {rate}  {eta} left";

pub async fn show(context: &Context, run: impl Future<Output = Result<Ending>>) -> Result<Ending> {
    let (began, Context { setup, metrics, .. }) = (Instant::now(), context);
    let prints = setup.dry_run || setup.config.sink.routes[0].topic.is_none();
    // Records that are printed on the terminal would tear the bar.
    let has_bar = setup.config.source.stop.is_some()
        && !BARS.is_hidden()
        && !(prints && stdout().is_terminal());
    let ending = tokio::select! {
        ending = run => ending?,
        never = draw(metrics), if has_bar => match never {},
    };
    let verb = match ending {
        Ending::Finished => "finished",
        Ending::Stopped => "stopped",
        Ending::OutputClosed => return Ok(ending),
    };
    let (read, seconds) = (metrics.records_in.get(), began.elapsed().as_secs_f64());
    let counts =
        [read, metrics.records_out.get(), metrics.bad_records.get(), metrics.dead_letters.get()];
    let [read_count, written, bad, dead_letters] = counts.map(HumanCount);
    tracing::info!(
        "{verb}: {read_count} records in, {written} out, {bad} bad ({dead_letters} dead letters), \
         in {seconds:.1} s ({} a second)",
        HumanCount((read as f64 / seconds) as u64)
    );
    Ok(ending)
}

async fn draw(metrics: &Metrics) -> Infallible {
    tokio::time::sleep(FIRST_DRAW).await;
    let rate = |state: &ProgressState, out: &mut dyn Write| {
        let _ = write!(out, "{}/s", HumanCount(state.per_sec() as u64));
    };
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    let bar = BARS.add(ProgressBar::no_length().with_style(style.with_key("rate", rate)));
    loop {
        bar.set_length(metrics.range_offsets.get() as u64);
        bar.set_position(metrics.range_offsets_done.get() as u64);
        tokio::time::sleep(REDRAW).await;
    }
}
