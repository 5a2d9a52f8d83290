//! Moves a stopped pipeline's stored progress.

use std::collections::BTreeMap;

use wasmill_core::position::{Position, Why};

use super::{Error, ResetReport, Result, Survey};
use crate::kafka::control::Member;

impl Survey {
    /// Stores the plan, stamped so that a run with the start `usual` carries on from it too.
    pub async fn reset(mut self, group: &str, usual: &Position) -> Result<ResetReport> {
        if let Some(unmatched) = self.unmatched_pattern() {
            return Err(Error::refused(unmatched));
        }
        let context = &self.context;
        if context
            .at_launch(|| async { Ok(context.source.admin.has_members(group).await?) })
            .await?
        {
            return Err(Error::refused(format_args!(
                "the pipeline is running: group {group} has members. Stop every instance first \
                 (one that was killed stays a member until its session times out)"
            )));
        }
        let also = match usual {
            Position::GroupOffsets => self.facts.stored_starts().unwrap_or_default(),
            usual => vec![usual.fingerprint()],
        };
        // Two are enough to keep the stamp short however often it is reset.
        self.plan.starts.truncate(1);
        self.plan.starts.extend(also.last().cloned());
        self.plan.starts.dedup();
        for planned in
            self.plan.partitions.values_mut().filter(|planned| planned.start.why == Why::Committed)
        {
            if let Some(cursor) = planned.start.loss.as_ref().and_then(|loss| loss.resume_at()) {
                planned.start.cursor = cursor;
            }
        }
        let (member, _events) = Member::new(&context.source.dialer, group, &BTreeMap::new(), None)?;
        let commits = self.plan.sealed_commits();
        context.at_launch(|| async { Ok(member.commit(commits.clone()).await?) }).await?;
        if let Err(error) = context.store_register(None, &self.topology.register(None)).await {
            tracing::debug!("{error}");
        }
        tracing::info!("moved group {group} to {}", context.setup.config.source.start);
        Ok(self.reset_report())
    }
}
