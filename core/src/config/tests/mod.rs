mod file;
mod manual;
mod modules;
mod properties;
mod security;

use std::fs;

use jiff::tz::TimeZone;
use tempfile::TempDir;

use super::*;

const SECRET: &str = "hunter2";

/// A folder of files, and the flags that go with it.
struct Setup {
    folder: TempDir,
    flags: Flags,
}

impl Setup {
    /// A pipeline file, and no flags.
    fn of(pipeline: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let flags = Flags { file: Some(folder.path().join("pipeline.toml")), ..Flags::default() };
        Self { folder, flags }.file("pipeline.toml", pipeline).file("a.wasm", "").file("b.wasm", "")
    }

    /// The same, with brokers and a topic from flags.
    fn complete(pipeline: &str) -> Self {
        Self::of(pipeline).flags(|flags| {
            flags.brokers = list(["kafka:9092"]);
            flags.topics = list(["orders"]);
        })
    }

    /// A named pipeline with this `client.properties`.
    fn properties(text: impl AsRef<[u8]>) -> Self {
        let pipeline = "name = 'p'\n[kafka]\nproperties-file = 'client.properties'";
        Self::complete(pipeline).file("client.properties", text)
    }

    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.folder.path().join(name), content).unwrap();
        self
    }

    fn flags(mut self, change: impl FnOnce(&mut Flags)) -> Self {
        change(&mut self.flags);
        self
    }

    fn load_with(&self, positions: FilePositions) -> Result<Pipeline, ConfigError> {
        Pipeline::load(&self.flags, positions, &environment())
    }

    #[track_caller]
    fn load(&self) -> Pipeline {
        let pipeline = self.load_with(FilePositions::StartAndStop).unwrap();
        assert!(!format!("{pipeline:?}").contains(SECRET), "{pipeline:?}");
        pipeline
    }

    #[track_caller]
    fn is_refused(&self, facts: &[&str]) {
        let error = self.load_with(FilePositions::StartAndStop).unwrap_err().to_string();
        assert!(!error.contains(SECRET), "{error}");
        for fact in facts {
            assert!(error.contains(fact), "{fact:?} is not in: {error}");
        }
    }
}

fn environment() -> Environment {
    let variables = [("PASSWORD", SECRET), ("REGION", "eu"), ("EMPTY", "")];
    Environment {
        variables: variables.map(|(name, value)| (name.into(), value.into())).into(),
        timezone: TimeZone::get("Europe/Berlin").unwrap(),
        now: "2027-01-01T00:00:00Z".parse().unwrap(),
    }
}

fn list<const N: usize>(items: [&str; N]) -> Vec<String> {
    items.map(String::from).into()
}

fn some(text: &str) -> Option<String> {
    Some(text.into())
}
