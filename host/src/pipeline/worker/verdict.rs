//! Parts good records from bad ones, and does with the bad what the pipeline says.

use wasmill_core::{
    batch::{Blame, BlamedStage, dead_letter::DeadLetter},
    config::{OnError, StageKind},
};

use super::emit::{Emitter, Input};
use crate::{
    pipeline::{Error, Result},
    sandbox::{Applied, Rejection},
};

impl Emitter<'_> {
    /// Takes what the modules made of `input` from `from` on. On an error `reached` is the offset
    /// of the record that caused it, and everything before that has been emitted.
    pub fn accept(
        &mut self,
        input: Input,
        from: usize,
        applied: Applied,
        reached: &mut i64,
    ) -> Result<()> {
        let Applied { end, outputs, rejections, .. } = applied;
        let to = self.destinations(input.batch)?;
        let mut bad = self.place(input.batch, &outputs, to);
        bad.extend(rejections.into_iter().map(blame_module));
        for (offset, blame) in &self.task.condemned {
            bad.extend(
                input.offsets[from..end]
                    .binary_search(offset)
                    .map(|index| (from + index, blame.clone())),
            );
        }
        bad.sort_by_key(|(source, _)| *source);
        bad.dedup_by_key(|(source, _)| *source);

        let (mut next_source, mut next_output) = (from, 0);
        for (source, blame) in &bad {
            let outputs_before =
                |source| outputs.sources.partition_point(|&s| (s as usize) < source);
            self.emit(input, &outputs, to, next_output..outputs_before(*source));
            self.count_good(input, next_source..*source);
            *reached = input.offsets[*source];
            self.set_aside(input, *source, blame)?;
            self.count_in(input, *source..source + 1);
            (next_source, next_output) = (source + 1, outputs_before(source + 1));
        }
        match bad.is_empty() {
            true => self.emit_all(input, &outputs, to),
            false => self.emit(input, &outputs, to, next_output..outputs.len()),
        }
        self.count_good(input, next_source..end);
        Ok(())
    }

    pub fn set_aside(&mut self, input: Input, index: usize, blame: &Blame) -> Result<()> {
        let (config, batch) = (&self.setup.config, input.batch);
        let describe =
            || format!("bad record at {} offset {}: {blame}", batch.source, batch.offsets[index]);
        let stop = |advice: std::fmt::Arguments| {
            let trace = blame
                .stack_trace
                .iter()
                .flat_map(|trace| trace.lines())
                .map(|line| format!("\n{line}"));
            Err(Error::Data(anyhow::anyhow!(
                "{}. {advice}{}",
                describe(),
                String::from_iter(trace)
            )))
        };
        self.made.bad_records += 1;
        self.made.bad_in_a_row += 1;
        let most = config.errors.max_consecutive;
        if config.errors.on_error == OnError::Fail {
            return stop(format_args!(
                "Mend the cause, or go past such records with --dead-letter TOPIC or --on-error skip \
                 (`topic` or `on-error` under [errors])"
            ));
        }
        if most > 0 && self.made.bad_in_a_row > most {
            return stop(format_args!(
                "That makes more than {most} in a row (max-consecutive), which looks like a broken module"
            ));
        }
        if let Some(target) = &self.destinations(batch)?.dead_letters {
            let letter = DeadLetter { input: batch, index, pipeline: self.setup.name(), blame };
            let (codec, offset) = (config.sink.tuning.codec, input.offsets[index]);
            if let Err(unfit) = letter.pack(self.packer, target, codec, self.now_millis, offset) {
                let topic = &target.topic;
                return stop(format_args!(
                    "Its dead letter does not fit topic {topic}: {unfit}. Change that topic's settings"
                ));
            }
            self.made.dead_letters += 1;
        }
        self.made.first_bad.get_or_insert_with(describe);
        Ok(())
    }

    fn count_good(&mut self, input: Input, records: std::ops::Range<usize>) {
        if !records.is_empty() {
            self.made.bad_in_a_row = 0;
        }
        self.count_in(input, records);
    }

    fn count_in(&mut self, input: Input, records: std::ops::Range<usize>) {
        self.made.records_in += records.len() as u64;
        self.made.bytes_in += input.batch.records.byte_len_of(records) as u64;
    }
}

fn blame_module(rejection: Rejection) -> (usize, Blame) {
    let Rejection { source, module, stage, message, stack_trace } = rejection;
    let stage = match stage {
        StageKind::Deserializer => BlamedStage::Deserializer,
        StageKind::Transform => BlamedStage::Transform,
    };
    (source, Blame { stage, culprit: module.to_string(), message, stack_trace })
}
