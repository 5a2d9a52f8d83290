//! What is promised when records are bad, instances come and go, and connections break.

mod bad_records;
mod broker_failures;
mod chaos;
mod dead_letter_replay;
mod exactly_once;
mod operations;
mod outages;
mod refused_outputs;
mod scale_out;
