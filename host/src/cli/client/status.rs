//! `wasmill list` and `wasmill status`.

use indicatif::HumanCount;
use serde_json::json;

use super::{fields, show, word};
use crate::{
    cli::{exit::Outcome, table},
    server::api::{Pipelines, Status, Summary},
};

#[derive(clap::Args)]
pub struct ListArgs {
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: super::Args,
}

#[derive(clap::Args)]
pub struct StatusArgs {
    /// The pipeline's name
    name: String,
    #[command(flatten)]
    args: ListArgs,
}

pub async fn list(args: ListArgs) -> Outcome {
    show(
        &args.server.connect()?.get(&["pipelines"]).await?,
        args.json,
        |Pipelines { pipelines }| {
            let row = |it: &Summary| {
                json!({
                    "tenant": it.tenant, "name": it.name, "state": it.state, "version": it.version,
                    "instances": format!("{}/{}", it.running, it.instances), "lag": it.lag,
                    "in/s": it.records_in_per_sec.round() as u64, "out/s": it.records_out_per_sec.round() as u64,
                })
            };
            let columns =
                ["tenant", "name", "state", "version", "instances", "in/s", "out/s", "lag"];
            table::render(&columns, &Vec::from_iter(pipelines.iter().map(row)))
        },
    )
}

pub async fn status(StatusArgs { name, args }: StatusArgs) -> Outcome {
    show(&args.server.connect()?.get(&["pipelines", &name]).await?, args.json, text)
}

fn text(Status { summary, group, versions, nodes, partitions, replays }: &Status) -> String {
    let Summary { records_in, records_out, bad_records, records_in_per_sec: rate, .. } = *summary;
    let [read, written, bad] = [records_in, records_out, bad_records].map(HumanCount);
    let mut head = vec![("name", summary.name.clone()), ("state", word(&summary.state))];
    head.extend(summary.error.clone().map(|error| ("error", error)));
    head.extend([
        ("version", summary.version.to_string()),
        ("instances", format!("{} running of {}", summary.running, summary.instances)),
        ("group", group.clone()),
        ("records", format!("{read} in, {written} out, {bad} bad; now {rate:.0} a second")),
        ("lag", summary.lag.map_or("-".into(), |lag| lag.to_string())),
    ]);
    let versions = versions.iter().map(|it| {
        let modules = it.modules.iter().map(|module| format!("{} {:.12}", module.name, module.sha256));
        json!({
            "version": it.version, "deployed": format!("{:.0}", it.deployed_at.0), "source": it.source,
            "sink": it.sink, "modules": Vec::from_iter(modules).join(", "),
        })
    });
    let tables = [
        table::render(
            &["topic", "partition", "current", "committed", "end", "lag", "node"],
            partitions,
        ),
        table::render(&["node", "state", "version", "restarts"], nodes),
        table::render(
            &["version", "deployed", "source", "sink", "modules"],
            &Vec::from_iter(versions),
        ),
        table::render(&["id", "state", "start", "stop", "offsets_done", "offsets"], replays),
    ];
    let filled = tables.into_iter().filter(|table| table.contains('\n'));
    Vec::from_iter([fields(&head)].into_iter().chain(filled)).join("\n\n")
}
