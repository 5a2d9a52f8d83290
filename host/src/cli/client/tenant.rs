//! `wasmill tenant`.

use bytesize::ByteSize;
use indicatif::HumanCount;
use reqwest::Method;
use serde_json::json;

use super::{fields, show};
use crate::{
    cli::{
        exit::{Exit, Outcome},
        table,
    },
    server::api::*,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    server: super::Args,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a tenant, and print its token, which is never shown again
    Add(Settings),
    /// Change a tenant's grants or quotas
    Set(Settings),
    /// List tenants with their usage
    List,
    /// Show a tenant's grants, quotas and usage [default: the token's own]
    Show { name: Option<String> },
    /// Print a new token, which ends the old one
    Rotate { name: String },
    /// Stop a tenant's pipelines and refuse its token
    Suspend { name: String },
    /// End a suspension
    Resume { name: String },
    /// Remove a tenant with its pipelines and secrets; its name is never reused
    Remove { name: String },
    /// Show the latest changes: a tenant's own, or everyone's for the operator
    Audit {
        /// How many
        #[arg(short = 'n', long, default_value_t = 100, value_parser = 1..=10_000)]
        limit: i64,
    },
}

#[derive(clap::Args)]
struct Settings {
    name: String,
    /// All that it may read: topics, and prefixes that end in . or * [at first: NAME.]
    #[arg(long, value_name = "TOPICS", value_delimiter = ',')]
    grant_read: Option<Vec<String>>,
    /// All that it may write, likewise [at first: NAME.]
    #[arg(long, value_name = "TOPICS", value_delimiter = ',')]
    grant_write: Option<Vec<String>>,
    /// How many pipelines it may deploy [at first: 20]
    #[arg(long, value_name = "N")]
    max_pipelines: Option<u32>,
    /// The most that its modules' memory limits may add up to [at first: 4GiB]
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<ByteSize>,
    /// How many cores it may use over the whole fleet, such as 0.5 [at first: 2]
    #[arg(long, value_name = "CORES", value_parser = cores)]
    max_cpu: Option<f64>,
    /// How much it may read and write a second, together [at first: 1GiB]
    #[arg(long, value_name = "SIZE")]
    max_bytes_per_sec: Option<ByteSize>,
}

fn cores(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|cores: &f64| cores.is_finite())
        .ok_or("give a number of cores, such as 0.5")
}

impl Settings {
    fn split(self) -> AddTenant {
        let Self { name, grant_read, grant_write, max_pipelines, max_cpu, .. } = self;
        let [max_memory, max_bytes_per_sec] =
            [self.max_memory, self.max_bytes_per_sec].map(|it| Some(it?.as_u64()));
        let settings = TenantSettings {
            grant_read,
            grant_write,
            max_pipelines,
            max_memory,
            max_cpu,
            max_bytes_per_sec,
        };
        AddTenant { name, settings }
    }
}

pub async fn run(Args { action, json, server }: Args) -> Outcome {
    let client = server.connect()?;
    let token = |reply: NewToken| {
        if let topics @ [first, ..] = &reply.existing_topics[..] {
            tracing::warn!(
                "its grants cover topics that exist already: {} in all, such as {first}",
                topics.len()
            );
        }
        show(&reply, json, |reply| reply.token.clone())
    };
    let tenant = match action {
        Action::Add(settings) => return token(client.post(&["tenants"], &settings.split()).await?),
        Action::Rotate { name } => {
            return token(client.post(&["tenants", &name, "rotate"], &Nothing {}).await?);
        }
        Action::List => return show(&client.get(&["tenants"]).await?, json, list),
        Action::Audit { limit } => {
            let text = |Audit { entries }: &Audit| {
                table::render(&["time", "actor", "tenant", "action", "detail"], entries)
            };
            return show(&client.get_with(&["audit"], &[("limit", limit)]).await?, json, text);
        }
        Action::Remove { name } => {
            let Nothing {} = client.call(Method::DELETE, &["tenants", &name], &Nothing {}).await?;
            tracing::info!("removed tenant {name}");
            return Ok(());
        }
        Action::Set(settings) => {
            let AddTenant { name, settings } = settings.split();
            client.call(Method::PATCH, &["tenants", &name], &settings).await?
        }
        Action::Suspend { name } => {
            client.post(&["tenants", &name, "suspend"], &Nothing {}).await?
        }
        Action::Resume { name } => client.post(&["tenants", &name, "resume"], &Nothing {}).await?,
        Action::Show { name } => match (client.get::<WhoAmI>(&["whoami"]).await?.tenant, name) {
            (Some(own), name) if name.as_ref().is_none_or(|name| *name == own.name) => own,
            (_, Some(name)) => client.get(&["tenants", &name]).await?,
            (_, None) => {
                return Err(Exit::usage(anyhow::anyhow!("the operator must name a tenant")));
            }
        },
    };
    show(&tenant, json, describe)
}

fn standing(tenant: &TenantInfo) -> &'static str {
    if tenant.suspended { "suspended" } else { "active" }
}

fn list(Tenants { tenants }: &Tenants) -> String {
    let rows = tenants.iter().map(|tenant| {
        let Usage { pipelines, memory, metered } = tenant.usage;
        json!({
            "name": tenant.name, "state": standing(tenant), "pipelines": pipelines,
            "memory": ByteSize(memory).to_string(), "cpu_seconds": metered.cpu_seconds.round() as u64,
            "records_in": metered.records_in, "records_out": metered.records_out,
            "bytes_in": metered.bytes_in, "bytes_out": metered.bytes_out,
        })
    });
    let columns = [
        "name",
        "state",
        "pipelines",
        "memory",
        "cpu_seconds",
        "records_in",
        "records_out",
        "bytes_in",
        "bytes_out",
    ];
    table::render(&columns, &Vec::from_iter(rows))
}

fn describe(tenant: &TenantInfo) -> String {
    let Usage { pipelines, memory, metered } = tenant.usage;
    let grants =
        |grants: &[String]| if grants.is_empty() { "nothing".into() } else { grants.join(", ") };
    let [bytes_in, bytes_out, rate] =
        [metered.bytes_in, metered.bytes_out, tenant.max_bytes_per_sec].map(ByteSize);
    fields(&[
        ("name", tenant.name.clone()),
        ("state", standing(tenant).into()),
        ("reads", grants(&tenant.grant_read)),
        ("writes", grants(&tenant.grant_write)),
        ("pipelines", format!("{pipelines} of {}", tenant.max_pipelines)),
        ("memory", format!("{} of {}", ByteSize(memory), ByteSize(tenant.max_memory))),
        ("cpu", format!("{:.1} s so far; at most {} cores", metered.cpu_seconds, tenant.max_cpu)),
        ("bytes", format!("{bytes_in} in, {bytes_out} out; at most {rate} a second")),
        (
            "records",
            format!(
                "{} in, {} out",
                HumanCount(metered.records_in),
                HumanCount(metered.records_out)
            ),
        ),
    ])
}
